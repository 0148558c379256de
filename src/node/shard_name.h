/* How a call to another node names a shard. */
#pragma once
#include "codec/transfer.h"
#include "node/index/index.h"

typedef struct ShardName {
    Str index, uuid;
    int number;
} ShardName;

ShardName shard_name_of(const Index *index, int number);
void transfer_shard_name(Transfer *t, ShardName *name);
/* The index that has that shard, held by `arena`. Otherwise ERR_INDEX_NOT_FOUND. */
Index *shard_name_resolve(Node *node, ShardName name, Arena *arena, Error *err);
