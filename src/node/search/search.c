#include "node/search/search.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "cluster/routing.h"

/* Fewer documents than this are searched sooner than another thread wakes. */
enum { PARALLEL_MIN_DOCS = 16 * 1024 };

static void release_held(void *view)
{
    view_release(view);
}

static bool is_routed_to(const Index *index, int number, StrList routing)
{
    VEC_FOR_EACH(value, &routing) {
        if (routing_shard((Routing){.shard_count = index_shard_count(index), .partition_size = 1},
                          STR_NONE, *value) == number)
            return true;
    }
    return routing.len == 0;
}

static ShardSnapshot snapshot_shard(Index *index, int number, Arena *arena)
{
    Error err;
    Shard *shard = index_shard(index, number, &err);
    View *view = shard ? shard_acquire_view(shard, &err) : NULL;
    /* Read after the view, so that the mapping knows every field in it. */
    ShardSnapshot snapshot = {.meta = index_meta(index, arena),
                              .number = number,
                              .view = view,
                              .stats = index_search_stats(index, number)};
    if (view) {
        arena_defer(arena, release_held, view);
    } else {
        error_locate(&err, index_name(index), number);
        snapshot.failure = arena_copy(arena, &err, sizeof err);
    }
    return snapshot;
}

Snapshot snapshot_take(IndexList indices, StrList routing, Arena *arena)
{
    Snapshot snapshot = {0};
    int most_shards = 0;
    VEC_FOR_EACH(index, &indices)
        most_shards = MAX(most_shards, index_shard_count(*index));
    for (int number = 0; number < most_shards; number++) {
        VEC_FOR_EACH(index, &indices) {
            if (number < index_shard_count(*index) && is_routed_to(*index, number, routing))
                vec_push(arena, &snapshot, snapshot_shard(*index, number, arena));
        }
    }
    return snapshot;
}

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
        if (stats) {
            atomic_fetch_add_explicit(&stats->total, 1, memory_order_relaxed);
            atomic_fetch_add_explicit(&stats->nanos, clock_nanos() - start, memory_order_relaxed);
        }
        return true;
    }
    shard->fetch.sort = NULL;
    fan_out->partials[position] =
        search_partial_of_failure(failure ? failure : err, shard->context.arena);
    /* These end the whole request: the other shards would only fail alike. */
    return failure || (err->kind != ERR_CANCELLED && err->kind != ERR_BREAKER &&
                       err->kind != ERR_TOO_MANY_BUCKETS);
}

static bool search_all(FanOut *fan_out, uint64_t docs, Error *err)
{
    if (docs >= PARALLEL_MIN_DOCS)
        return cpu_parallel(fan_out->snapshot->len, search_one, fan_out, err);
    for (size_t position = 0; position < fan_out->snapshot->len; position++)
        if (!search_one(fan_out, position, err))
            return false;
    return true;
}

static bool check_sorts(const SearchShard *shards, size_t count, Error *err)
{
    const SortPlan *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (first && shards[i].fetch.sort && !sort_plans_agree(first, shards[i].fetch.sort, err))
            return false;
        first = first ? first : shards[i].fetch.sort;
    }
    return true;
}

bool node_search(const Snapshot *snapshot, const SearchScope *scope, int64_t now_millis, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err)
{
    size_t count = snapshot->len;
    FanOut fan_out = {snapshot, scope, arena_array(arena, SearchShard, count),
                      arena_array(arena, SearchPartial, count)};
    *outcome = (SearchOutcome){.request = scope->request,
                               .shards = fan_out.shards,
                               .max_buckets = scope->max_buckets,
                               .start_nanos = clock_nanos()};
    uint64_t docs = 0;
    for (size_t i = 0; i < count; i++) {
        const ShardSnapshot *shard = &snapshot->items[i];
        fan_out.shards[i].position = (uint32_t)i;
        fan_out.shards[i].context = (ShardContext){
            .task = task,
            .arena = count > 1 ? arena_create_child(arena) : arena,
            .index_name = shard->meta->name,
            .shard = shard->number,
            .position = (uint32_t)i,
            .mapping = shard->meta->mapping,
            .settings = &shard->meta->settings,
            .view = shard->view,
            .now_millis = now_millis,
        };
        for (size_t segment = 0; shard->view && segment < shard->view->len; segment++)
            docs += shard->view->items[segment].doc_count;
    }
    return search_all(&fan_out, docs, err) && check_sorts(fan_out.shards, count, err) &&
           search_partials_merge(scope->request, fan_out.partials, count, arena, &outcome->partial,
                                 err);
}
