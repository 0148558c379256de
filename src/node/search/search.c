#include "node/search/search.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "node/node.h"
#include "node/search/point_in_time.h"
#include "node/search/prepare.h"

typedef struct FanOut {
    const Snapshot *snapshot;
    const SearchScope *scope;
    SearchShard *shards;
    SearchPartial *partials;
} FanOut;

static bool search_one(void *context, size_t position, Error *err)
{
    const FanOut *fan_out = context;
    SearchShard *shard = &fan_out->shards[position];
    const Error *failure = fan_out->snapshot->items[position].failure;
    SearchStats *stats = fan_out->snapshot->items[position].stats;
    int64_t start = clock_nanos();
    if (!failure && shard_search(fan_out->scope, shard, &fan_out->partials[position], err)) {
        if (stats)
            search_stats_record(stats, fan_out->scope->request->stat_groups, start);
        return true;
    }
    shard->fetch.sort = NULL;
    fan_out->partials[position] =
        search_partial_of_failure(failure ? failure : err, shard->context.arena);
    /* These end the whole request: the other shards would only fail alike. */
    return failure || (err->kind != ERR_CANCELLED && err->kind != ERR_BREAKER &&
                       err->kind != ERR_TOO_MANY_BUCKETS);
}

bool node_search(const Snapshot *snapshot, const SearchScope *scope, int64_t now_millis, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err)
{
    size_t count = snapshot->len;
    FanOut fan_out = {snapshot, scope, arena_array(arena, SearchShard, count),
                      arena_array(arena, SearchPartial, count)};
    *outcome = (SearchOutcome){.request = scope->request,
                               .shards = fan_out.shards,
                               .shard_count = count,
                               .max_buckets = scope->max_buckets,
                               .start_nanos = clock_nanos()};
    for (size_t i = 0; i < count; i++) {
        const ShardSnapshot *shard = &snapshot->items[i];
        fan_out.shards[i].context = snapshot_context(shard, (uint32_t)i, now_millis, task,
                                                     count > 1 ? arena_create_child(arena) : arena);
        fan_out.shards[i].context.refuses_expensive = scope->refuses_expensive;
    }
    return cpu_parallel_if_slow(count, search_one, &fan_out, err) &&
           search_partials_merge(scope->request, fan_out.partials, count,
                                 search_window(scope->request), arena, &outcome->partial, err);
}

bool snapshot_cut(Snapshot *snapshot, const Slicing *slicing, bool shares_views, Task *task,
                  Arena *arena, Error *err)
{
    if (slicing->max == 0)
        return true;
    snapshot->items = arena_copy(arena, snapshot->items, snapshot->len * sizeof(ShardSnapshot));
    VEC_FOR_EACH(shard, snapshot) {
        ShardContext context = snapshot_context(shard, 0, 0, task, arena);
        if (shard->view && !(shard->view = slicing_apply(slicing, &context, shard->rank,
                                                         shard->peers, shares_views, err)))
            return false;
    }
    return true;
}

bool snapshot_slice(Snapshot *snapshot, const SearchRequest *request, Task *task, Arena *arena,
                    Error *err)
{
    return snapshot_cut(snapshot, &request->slicing, request->point_in_time.id.ptr != NULL, task,
                        arena, err);
}

static const char *target_fault(const SearchTarget *target, const SearchRequest *request)
{
    if (!request->point_in_time.id.ptr)
        return request->slicing.max
                   ? "[slice] can only be used with [scroll] or [point-in-time] requests"
                   : NULL;
    if (target->indices.len)
        return "[indices] cannot be used with point in time. Do not specify any index with point "
               "in time.";
    IndicesOptions given = target->options, usual = INDICES_OPTIONS_DEFAULT;
    if (given.ignore_unavailable != usual.ignore_unavailable ||
        given.allow_no_indices != usual.allow_no_indices ||
        given.expand_open != usual.expand_open || given.expand_closed != usual.expand_closed ||
        given.expand_hidden != usual.expand_hidden)
        return "[indicesOptions] cannot be used with point in time";
    if (target->routing.len)
        return "[routing] cannot be used with point in time";
    return target->preference.len ? "[preference] cannot be used with point in time" : NULL;
}

bool search_target_check(const SearchTarget *target, const SearchRequest *request, Error *err)
{
    const char *fault = target_fault(target, request);
    return !fault || error_set(err, ERR_VALIDATION, "Validation Failed: 1: %s;", fault);
}

bool node_search_target(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, SearchOutcome *outcome, Error *err)
{
    if (!search_target_check(target, request, err))
        return false;
    Snapshot snapshot;
    SearchScope scope = {.request = request};
    int64_t now = clock_epoch_millis();
    if (!(request->point_in_time.id.ptr
              ? point_in_time_use(node, &request->point_in_time, arena, &snapshot, err)
              : snapshot_take(node, target, request->routable_query, task, arena, &snapshot,
                              err)) ||
        !snapshot_slice(&snapshot, request, task, arena, err) ||
        !search_prepare(node, target, &snapshot, now, task, arena, &scope, err) ||
        !node_search(&snapshot, &scope, now, task, arena, outcome, err))
        return false;
    return true;
}
