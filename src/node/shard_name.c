#include "node/shard_name.h"
#include "cluster/resolve.h"
#include "node/index/internal.h"

ShardName shard_name_of(const Index *index, int number)
{
    return (ShardName){index->name, index->uuid, number};
}

void transfer_shard_name(Transfer *t, ShardName *name)
{
    transfer_str(t, &name->index);
    transfer_str(t, &name->uuid);
    transfer_up_to(t, &name->number, INT32_MAX);
}

Index *shard_name_resolve(Node *node, ShardName name, Arena *arena, Error *err)
{
    Index *index = index_list_hold_exactly(node, name.index, name.uuid, arena, err);
    if (!index || name.number < index->shard_count)
        return index;
    error_index_not_found(err, name.index);
    return NULL;
}
