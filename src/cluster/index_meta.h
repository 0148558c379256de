/* What the cluster knows of an index. Immutable, and shared by reference count. */
#pragma once
#include "cluster/alias.h"
#include "cluster/blocks.h"
#include "cluster/routing.h"
#include <stdatomic.h>

typedef struct IndexMeta {
    Str name;
    Str uuid;
    int shard_count;
    int replica_count;
    bool hidden;
    bool closed;
    unsigned blocks; /* The Access bits that it refuses. */
    Aliases aliases;
    Routing routing;
    Settings settings;
    Mapping *mapping;
    int64_t mapping_version;
    int64_t rollover_millis; /* When it stopped being a write index; 0 if it never has. */
    int64_t revision;        /* Of its key in the store. */
    _Atomic uint32_t references;
    Arena *arena;
} IndexMeta;

/* These return a new value with one reference, which is not yet committed. `settings` come from
 * index_settings_parse, and `mappings` may be NULL. */
IndexMeta *index_meta_create(Str name, const Settings *settings, const Json *mappings, Error *err);
IndexMeta *index_meta_with_mapping(const IndexMeta *base, const Json *mappings, Error *err);
/* While an index is `closed`, its analysis and similarity may change too. */
IndexMeta *index_meta_with_settings(const IndexMeta *base, const Settings *update, bool closed,
                                    Error *err);
/* The caller may set `closed`, `rollover_millis`, and `aliases` to a copy in its arena. */
IndexMeta *index_meta_copy(const IndexMeta *base);

IndexMeta *index_meta_retain(const IndexMeta *meta);
void index_meta_release(IndexMeta *meta);
/* Takes a reference that goes with `arena`. */
const IndexMeta *index_meta_hold(const IndexMeta *meta, Arena *arena);

/* The value of its key in the store. */
void index_meta_encode(const IndexMeta *meta, JsonWriter *out);
/* `previous` is what this node last knew under that name, or NULL. */
IndexMeta *index_meta_decode(Str name, Str value, const IndexMeta *previous, Error *err);
