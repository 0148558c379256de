/* Writes a request to etcd's JSON gateway. Keys are given without the cluster's prefix. */
#pragma once
#include "cluster/store/store.h"
#include "json/writer.h"

/* etcd allows 128 comparisons or operations, summed over the widest list of each nested level. This
 * many are left for the level that holds `request_changes`, with two more above it. */
enum { REQUEST_GUARDS_MAX = 64 };

typedef struct EtcdRequest {
    JsonWriter out;
    Arena *arena;
    Str prefix;
} EtcdRequest;

typedef struct KeyRange {
    Str first;
    Str end; /* Excluded. A NULL `ptr` leaves `first` alone in the range. */
} KeyRange;

static inline KeyRange one_key(Str key)
{
    return (KeyRange){.first = key};
}

/* All under `folder`, which ends with a slash, or is empty. */
KeyRange keys_under(Str folder);

/* Opens the request's object. */
EtcdRequest request_begin(Str prefix, Arena *arena);
/* Closes it, and returns the text, in the arena. */
Str request_end(EtcdRequest *request);
/* Members of an open object. */
void request_keys(EtcdRequest *request, KeyRange keys);
void request_integer(EtcdRequest *request, const char *name, int64_t value);

/* Elements of "compare". `relation` is EQUAL, LESS or GREATER; an absent key has revision 0. */
void request_if_revision(EtcdRequest *request, KeyRange keys, const char *relation,
                         int64_t revision);
/* A NULL `ptr` asks that the key be absent. */
void request_if_value(EtcdRequest *request, Str key, Str value);

typedef enum RangeDetail { RANGE_VALUES, RANGE_KEYS, RANGE_COUNT } RangeDetail;

/* Elements of "success" or "failure". */
void request_get(EtcdRequest *request, KeyRange keys, RangeDetail detail);
void request_put(EtcdRequest *request, Str key, Str value);
void request_remove(EtcdRequest *request, KeyRange keys);
/* Any number of entries, under `folder`, as at most 20 operations. */
void request_changes(EtcdRequest *request, Str folder, const StoreEntry *entries, size_t count,
                     int64_t lease);
void request_begin_nested(EtcdRequest *request);
void request_end_nested(EtcdRequest *request);
