#include "search/partial_wire.h"
#include "collect/hit_wire.h"
#include "search/group_hits.h"

#define WHAT "a search result"

static void transfer_work(Transfer *t, PassProfile *pass)
{
    uint64_t *counts[] = {
        &pass->pieces,       &pass->segments,    &pass->segments_read,        &pass->windows,
        &pass->docs,         &pass->series,      &pass->read.windows,         &pass->read.docs,
        &pass->read.matches, &pass->read.series, &pass->read.slices_by_series};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        transfer_up_to(t, counts[i], UINT64_MAX);
    transfer_count(t, &pass->bind_nanos);
    transfer_count(t, &pass->run_nanos);
}

static void transfer_profile(Transfer *t, ShardProfile *profile)
{
    transfer_str(t, &profile->node);
    transfer_str(t, &profile->index);
    transfer_up_to(t, &profile->shard, INT32_MAX);
    transfer_count(t, &profile->nanos);
    transfer_vec(t, &profile->passes, SIZE_MAX);
    VEC_FOR_EACH(pass, &profile->passes) {
        transfer_text(t, &pass->query_type);
        transfer_str(t, &pass->query);
        transfer_text(t, &pass->ranking);
        transfer_text(t, &pass->counting);
        transfer_text(t, &pass->aggregating);
        transfer_work(t, pass);
    }
}

void transfer_failures(Transfer *t, ShardFailures *failures, size_t shard_count)
{
    transfer_vec(t, failures, shard_count);
    for (size_t i = 0; i < failures->len && transfer_ok(t); i++) {
        Error *failure = transfer_object(t, &failures->items[i], sizeof *failure);
        transfer_error(t, failure);
        transfer_require(t, failure->kind != ERR_NONE);
    }
}

static void transfer_shards(Transfer *t, SearchPartial *partial, uint32_t shard_count)
{
    transfer_up_to(t, &partial->shards, shard_count);
    transfer_failures(t, &partial->failures, partial->shards);
    transfer_vec(t, &partial->profiles, partial->shards);
    for (size_t i = 0; i < partial->profiles.len && transfer_ok(t); i++)
        transfer_profile(t, transfer_object(t, &partial->profiles.items[i], sizeof(ShardProfile)));
}

static void transfer_partial(Transfer *t, const SearchRequest *request, SearchPartial *partial,
                             uint32_t shard_count, bool total_as_int)
{
    transfer_count(t, &partial->total);
    transfer_float(t, &partial->max_score);
    transfer_bool(t, &partial->timed_out);
    transfer_bool(t, &partial->terminated_early);
    transfer_sort_kinds(t, &partial->sort_kinds);
    transfer_list(t, &partial->hits, SIZE_MAX);
    VEC_FOR_EACH(hit, &partial->hits)
        transfer_hit(t, hit, search_value_count(request), shard_count);
    transfer_shards(t, partial, shard_count);
    if (transfer_presence(t, partial->suggest) && transfer_require(t, request->suggest))
        suggest_partial_transfer(t, request->suggest, &partial->suggest, &request->fetch,
                                 total_as_int);
    if (transfer_presence(t, partial->aggs) && transfer_require(t, request->aggs))
        agg_partial_transfer(t, request->aggs, &partial->aggs, total_as_int);
}

bool search_partial_encode(const SearchRequest *request, const SearchPartial *partial,
                           bool total_as_int, Task *task, Buf *out, Error *err)
{
    SearchPartial copy = *partial;
    Transfer t = transfer_begin_writing(out, arena_create(&task->budget), err);
    transfer_partial(&t, request, &copy, UINT32_MAX, total_as_int);
    arena_free(t.arena);
    return transfer_end(&t, WHAT) && task_check(task, err);
}

bool group_lists_encode(const SearchRequest *outer, const SearchPartial *lists, size_t groups,
                        Task *task, Arena *arena, Buf *out, Error *err)
{
    const SearchRequest **forms = group_hits_forms(outer, arena);
    size_t searches = search_group_searches(outer);
    for (size_t i = 0; i < groups * searches; i++)
        if (!search_partial_encode(forms[i % searches], &lists[i], false, task, out, err))
            return false;
    return true;
}

static bool decode(Transfer t, const SearchRequest *request, uint32_t shard_count,
                   SearchPartial *partial)
{
    *partial = search_partial_empty();
    transfer_partial(&t, request, partial, shard_count, false);
    if (transfer_end(&t, WHAT))
        return true;
    *partial = search_partial_empty();
    return false;
}

bool search_partial_decode(const SearchRequest *request, uint32_t shard_count, WireReader *in,
                           Arena *arena, SearchPartial *partial, Error *err)
{
    return decode(transfer_begin_reading(in, arena, err), request, shard_count, partial);
}

bool search_partial_decode_placed(const SearchRequest *request, ShardPlaces places, WireReader *in,
                                  Arena *arena, SearchPartial *partial, Error *err)
{
    Transfer t = transfer_begin_reading(in, arena, err);
    t.places = &places;
    return decode(t, request, UINT32_MAX, partial);
}
