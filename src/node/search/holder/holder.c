#include "node/search/holder/holder.h"
#include <stdlib.h>

static int compare_position(const void *position, const void *shard)
{
    return COMPARE(*(const uint32_t *)position, ((const ShardSnapshot *)shard)->position);
}

size_t holder_find(const Holder *holder, uint32_t position)
{
    const Snapshot *shards = &holder->shards;
    if (position < shards->len && shards->items[position].position == position)
        return position;
    const ShardSnapshot *found = shards->len ? bsearch(&position, shards->items, shards->len,
                                                       sizeof *found, compare_position)
                                             : NULL;
    return found ? (size_t)(found - shards->items) : SIZE_MAX;
}

SearchShard *search_shard_fork(const SearchShard *shard, Arena *arena)
{
    SearchShard *fork = arena_new(arena, SearchShard);
    fork->context = shard->context;
    fork->context.arena = arena;
    return fork;
}

HitWriter *holder_hit_writer(const Holder *holder, const SearchRequest *request, Arena *arena)
{
    HitWriter *writer = hit_writer_create(&request->fetch, arena);
    hit_writer_set_total_as_int(writer, holder->order->scope.request->total_as_int);
    return writer;
}

const ShardSnapshot *holder_find_failed(const Holder *holder, const Error *failure)
{
    VEC_FOR_EACH(shard, &holder->shards)
        if (shard->number == failure->shard && str_is(shard->index_name, failure->index))
            return shard;
    return NULL;
}
