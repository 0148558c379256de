/* What tells a search's shards apart, and is the same however they are spread over clusters. */
#pragma once
#include "base/hash.h"
#include "query/context.h"

/* Its position among the shards of all clusters. */
static inline uint32_t context_place(const ShardContext *shard)
{
    return shard->position + shard->foreign_before;
}

static inline uint64_t context_salt(const ShardContext *shard, uint64_t seed)
{
    Str name = index_without_cluster(shard->index_name);
    return hash_bytes(name.ptr, name.len, seed + (uint64_t)shard->shard);
}
