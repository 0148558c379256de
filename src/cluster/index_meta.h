/* What the cluster knows of an index. Immutable, and shared by reference count. */
#pragma once
#include "mapping/mapping.h"
#include <stdatomic.h>

typedef struct IndexMeta {
    Str name;
    Str uuid;
    int shard_count;
    int replica_count;
    Settings settings;
    Mapping *mapping;
    int64_t mapping_version;
    int64_t revision; /* Of its key in the store. */
    _Atomic uint32_t references;
    Arena *arena;
} IndexMeta;
