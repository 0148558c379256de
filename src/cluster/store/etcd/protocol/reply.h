/* Reads what etcd's JSON gateway sends. Bytes are in base64, 64-bit integers are strings, and
 * whatever has its default value is left out. */
#pragma once
#include "base/vec.h"
#include "json/json.h"

typedef enum EtcdFault {
    ETCD_FINE,
    ETCD_UNAVAILABLE, /* The request may or may not take effect. Worth another try. */
    ETCD_NEEDS_LOGIN,
    ETCD_NEEDS_NO_LOGIN,
    ETCD_REFUSED, /* ERR_NOT_FOUND is for a lease that has gone. */
} EtcdFault;

/* A reply, or one line of a stream. Fills in `message`, or else `err`. */
EtcdFault etcd_read_message(Str text, Arena *arena, const Json **message, Error *err);

/* 0 if it is absent, or no integer. */
int64_t etcd_integer(const Json *object, const char *key);
int64_t etcd_revision(const Json *message);
/* The reply to a transaction's operation, such as "response_range"; NULL if there is none. */
const Json *etcd_response(const Json *transaction, size_t index, const char *kind);

typedef struct EtcdRecord {
    Str key;
    Str value; /* A NULL `ptr` for a removal. */
    int64_t revision;
    bool is_new, is_leased;
} EtcdRecord;

typedef VEC(EtcdRecord) EtcdRecords;

/* Both append, with `prefix` taken off each key. */
bool etcd_read_range(const Json *range, Str prefix, Arena *arena, EtcdRecords *records, Error *err);
bool etcd_read_events(const Json *message, Str prefix, Arena *arena, EtcdRecords *records,
                      Error *err);
