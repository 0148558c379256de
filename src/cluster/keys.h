/* The keys of the cluster's store.
 *
 *   cluster          the cluster's id
 *   index/NAME       an IndexMeta
 *   shard/NAME/N     a ShardRoute
 *   KIND/NAME        a Definition, such as script/NAME, or tombstone/UUID for a deleted index
 *   node/ID          a Member                                        (leased)
 *   leader           the session of the node that allocates          (leased)
 *   lock             the session of the node that changes metadata   (leased) */
#pragma once
#include "base/arena.h"

#define CLUSTER_KEY STR("cluster")
#define LEADER_KEY STR("leader")
#define LOCK_KEY STR("lock")
#define INDEX_KEY_PREFIX "index/"
#define SHARD_KEY_PREFIX "shard/"
#define NODE_KEY_PREFIX "node/"

static inline Str prefixed_key(Arena *arena, const char *prefix, Str name)
{
    return arena_format(arena, "%s%.*s", prefix, STR_ARG(name));
}

static inline Str shard_key(Arena *arena, Str index, int number)
{
    return arena_format(arena, SHARD_KEY_PREFIX "%.*s/%d", STR_ARG(index), number);
}
