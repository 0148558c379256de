#include "node/search/holder/local.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "node/monitor/slow_log.h"
#include "node/search/holder/large_page.h"
#include "search/group_hits.h"
#include "shard/narrow.h"

/* A longer page is likely part of a walk, which the kernel's reading ahead serves. */
enum { SCATTERED_HITS_MAX = 100 };
enum { FEW_SHARDS = 8 };
/* Hits alternate between shards, and a reader keeps only its last block. */
enum { PREFETCHED_HITS = 16, READERS = 16, WEIGHED_HITS = 4 };

/* The inner search whose hits are being written. */
typedef struct GroupFetch {
    uint32_t list;
    Arena *arena;
    SearchScope scope;
    SearchShard **shards; /* NULL where none is bound yet. */
    HitWriter *writer;
} GroupFetch;

typedef struct LocalHolder {
    Holder base;
    SearchShard *shards;
    SearchPartial *partials;
    size_t next_pick, prefetched_end;
    HitWriter *writer;
    LargePage *large_page; /* In place of `writer`. */
    GroupFetch group;
    DocReader **readers;
    Arena *scratch;
    struct FetchTally *fetches; /* For each shard, if the slow log wants them. */
    size_t timed_picks;
} LocalHolder;

typedef struct FetchTally {
    int64_t hits, nanos;
} FetchTally;

static void note_time(const Holder *holder, SlowPhase phase, size_t at, int64_t nanos, int64_t hits)
{
    const ShardSnapshot *shard = &holder->shards.items[at];
    if (shard->meta)
        slow_log_search(&(TimedWork){phase, shard->meta, shard->number, nanos, holder->task},
                        holder->order->scope.request, hits);
}

static bool begin(Holder *holder, HolderStep step UNUSED, Error *err UNUSED)
{
    LocalHolder *local = (LocalHolder *)holder;
    local->next_pick = local->prefetched_end = local->group.list = 0;
    local->large_page = NULL;
    local->timed_picks = 0;
    return true;
}

/* A shard that cannot bind the query adds what it got to, and fails when it is searched. */
static bool end_survey(Holder *holder, Corpus *sum, Error *err)
{
    const SearchOrder *order = holder->order;
    Arena *scratch = arena_create_child(holder->arena);
    VEC_FOR_EACH(shard, &holder->shards) {
        if (!shard->view)
            continue;
        ShardContext context = snapshot_context(shard, order->now_millis, holder->task, scratch);
        Corpus own = shard_gather_corpus(order->scope.request, &context);
        corpus_add(sum, holder->arena, &own);
        arena_reset(scratch);
        if (!task_check(holder->task, err))
            return false;
    }
    return true;
}

/* The work that a query was spared tells what hidden documents hold. */
static bool check_profile(const SearchRequest *request, const ShardSnapshot *shard, Error *err)
{
    return !request->profile || !shard->hides_documents ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[profile] is not allowed under document level security");
}

static bool rank_shard(void *context, size_t at, Error *err)
{
    const LocalHolder *local = context;
    const SearchScope *scope = &local->base.order->scope;
    const ShardSnapshot *taken = &local->base.shards.items[at];
    SearchShard *shard = &local->shards[at];
    int64_t start = clock_nanos();
    paging_asks_disk = paging_is_cold();
    bool ok = !taken->failure && check_profile(scope->request, taken, err) &&
              shard_search(scope, shard, &local->partials[at], err);
    paging_asks_disk = false;
    if (ok) {
        if (taken->index)
            search_stats_record(index_search_stats(taken->index, taken->number),
                                scope->request->stat_groups, start);
        if (taken->meta && slow_log_is_on(&taken->meta->settings, SLOW_QUERY))
            note_time(&local->base, SLOW_QUERY, at, clock_nanos() - start,
                      local->partials[at].total);
        return true;
    }
    shard->fetch.sort = NULL;
    /* Within its cluster, a failure names the shard as the snapshot does. */
    if (!taken->failure)
        error_locate(err, taken->index_name, taken->number);
    local->partials[at] =
        search_partial_of_failure(taken->failure ? taken->failure : err, shard->context.arena);
    /* These end the whole request: the other shards would only fail alike. */
    return taken->failure || (err->kind != ERR_CANCELLED && err->kind != ERR_BREAKER &&
                              err->kind != ERR_TOO_MANY_BUCKETS);
}

static bool write_hit(Holder *holder, JsonWriter *out, Error *err);

/* A hit that cannot be fetched ends the sample: its failure counts only if it wins. */
static void weigh_hits(Holder *holder, HitList hits)
{
    size_t count = MIN(hits.len, (size_t)WEIGHED_HITS);
    for (size_t i = 0; i < count; i++)
        vec_push(holder->arena, &holder->picks, (Pick){.hit = &hits.items[i * hits.len / count]});
    JsonWriter out = {.buf.budget = &holder->task->budget};
    Error ignored;
    for (HitWeight *sum = &holder->weight;
         sum->hits < (int64_t)count && write_hit(holder, &out, &ignored); out.buf.len = 0)
        *sum = (HitWeight){sum->hits + 1, sum->bytes + (int64_t)out.buf.len};
    buf_free(&out.buf);
    holder->picks.len = 0;
}

static bool end_rank(Holder *holder, SearchPartial *partial, Error *err)
{
    LocalHolder *local = (LocalHolder *)holder;
    const SearchRequest *request = holder->order->scope.request;
    size_t count = holder->shards.len;
    local->partials = arena_array(holder->arena, SearchPartial, count);
    if (!cpu_parallel_if_slow(count, rank_shard, local, err) ||
        !search_partials_merge(request, local->partials, count, search_window(request),
                               holder->arena, partial, err))
        return false;
    if (holder->order->weighs_hits)
        weigh_hits(holder, partial->hits);
    return true;
}

static SearchScope group_scope(const Holder *holder, size_t search, SortValue group, Arena *arena)
{
    const SearchScope *outer = &holder->order->scope;
    return (SearchScope){.request = group_hits_request(outer->request, search, group, arena),
                         .corpus = outer->corpus,
                         .node_id = outer->node_id};
}

/* Only its hits outlast `scratch`. */
static bool rank_group(const LocalHolder *local, const SearchScope *scope, Arena *scratch,
                       Arena *arena, SearchPartial *merged, Error *err)
{
    const SearchRequest *request = scope->request;
    size_t count = 0;
    SearchPartial *parts = arena_array(scratch, SearchPartial, local->base.shards.len);
    for (size_t i = 0; i < local->base.shards.len; i++)
        if (local->shards[i].fetch.sort &&
            !shard_search(scope, search_shard_fork(&local->shards[i], scratch), &parts[count++],
                          err))
            return false;
    if (!search_partials_merge(request, parts, count, search_window(request), scratch, merged, err))
        return false;
    merged->hits.items = arena_copy(arena, merged->hits.items, merged->hits.len * sizeof(Hit));
    VEC_FOR_EACH(hit, &merged->hits)
        *hit = hit_copy(hit, search_value_count(request), arena);
    return true;
}

static bool end_groups(Holder *holder, Arena *arena, SearchPartial *partials, Error *err)
{
    size_t searches = search_group_searches(holder->order->scope.request);
    Arena *scratch = arena_create_child(arena);
    for (size_t i = 0; i < holder->groups.len * searches; i++) {
        SearchScope scope =
            group_scope(holder, i % searches, holder->groups.items[i / searches], scratch);
        if (!task_check(holder->task, err) ||
            !rank_group((LocalHolder *)holder, &scope, scratch, arena, &partials[i], err))
            return false;
        arena_reset(scratch);
    }
    return true;
}

static bool end_fetch(Holder *holder UNUSED, Error *err UNUSED)
{
    return true;
}

static bool secure_hit(Holder *holder UNUSED, size_t *bytes UNUSED, Error *err UNUSED)
{
    return true;
}

static const FetchPlan *plan_for(const LocalHolder *local, const Hit *hit)
{
    return &local->shards[holder_find(&local->base, hit->shard)].fetch;
}

static void prefetch_hits(LocalHolder *local, size_t from)
{
    const Pick *picks = local->base.picks.items;
    local->prefetched_end = MIN(from + PREFETCHED_HITS, local->base.picks.len);
    paging_asks_disk = local->base.picks.len <= SCATTERED_HITS_MAX && paging_is_cold();
    for (PrefetchStep step = PREFETCH_TABLE; step <= PREFETCH_DATA; step++)
        for (size_t i = from; i < local->prefetched_end; i++)
            hit_prefetch(local->writer, plan_for(local, picks[i].hit), picks[i].hit, step);
    paging_asks_disk = false;
}

static void enter_group(LocalHolder *local, const Pick *pick)
{
    const Holder *holder = &local->base;
    GroupFetch *group = &local->group;
    if (group->arena)
        arena_reset(group->arena);
    else
        group->arena = arena_create_child(holder->arena);
    size_t search = (pick->list - 1) % MAX(search_group_searches(holder->order->scope.request), 1);
    group->list = pick->list;
    group->scope = group_scope(holder, search, *pick->group, group->arena);
    group->shards = arena_array(group->arena, SearchShard *, holder->shards.len);
    group->writer = holder_hit_writer(holder, group->scope.request, group->arena);
}

static bool write_inner_hit(LocalHolder *local, const Pick *pick, JsonWriter *out, Error *err)
{
    GroupFetch *group = &local->group;
    if (group->list != pick->list)
        enter_group(local, pick);
    size_t at = holder_find(&local->base, pick->hit->shard);
    if (!group->shards[at]) {
        group->shards[at] = search_shard_fork(&local->shards[at], group->arena);
        if (!shard_bind(&group->scope, group->shards[at], err))
            return false;
    }
    return hit_write(group->writer, &group->shards[at]->fetch, pick->hit, out, err);
}

static bool write_of_large_page(LocalHolder *local, JsonWriter *out, Error *err)
{
    if (!local->large_page)
        local->large_page = large_page_create(&local->base, local->shards, NULL);
    json_begin_object(out);
    return task_check(local->base.task, err) && large_page_write(local->large_page, out, err);
}

static bool write_hit(Holder *holder, JsonWriter *out, Error *err)
{
    LocalHolder *local = (LocalHolder *)holder;
    const SearchRequest *request = holder->order->scope.request;
    if (local->large_page ||
        (holder->picks.len >= LARGE_PAGE_HITS && !search_group_searches(request)))
        return write_of_large_page(local, out, err);
    size_t at = local->next_pick++;
    const Pick *pick = &holder->picks.items[at];
    if (!local->writer)
        local->writer = holder_hit_writer(holder, request, holder->arena);
    if (at >= local->prefetched_end)
        prefetch_hits(local, at);
    if (!task_check(holder->task, err))
        return false;
    json_begin_object(out);
    if (pick->list)
        return write_inner_hit(local, pick, out, err);
    const FetchPlan *plan = plan_for(local, pick->hit);
    size_t before = out->buf.len;
    int64_t start = at == 0 ? clock_nanos() : 0;
    if (!hit_write(local->writer, plan, pick->hit, out, err))
        return false;
    if (search_group_searches(request)) {
        hit_open_inner_hits(plan, out);
    } else if (at == 0) {
        HitSample first = {out->buf.len - before, clock_nanos() - start};
        if (large_page_pays(holder, first))
            local->large_page = large_page_create(holder, local->shards, &first);
    }
    return true;
}

/* Times only the fetching, and not the client that takes the hits. */
static bool write_hit_for_client(Holder *holder, JsonWriter *out, Error *err)
{
    LocalHolder *local = (LocalHolder *)holder;
    if (!local->fetches)
        return write_hit(holder, out, err);
    const Hit *hit = holder->picks.items[local->timed_picks++].hit;
    FetchTally *tally = &local->fetches[holder_find(holder, hit->shard)];
    int64_t start = clock_nanos();
    bool ok = write_hit(holder, out, err);
    *tally = (FetchTally){tally->hits + 1, tally->nanos + clock_nanos() - start};
    if (ok && local->timed_picks < holder->picks.len)
        return true;
    for (size_t i = 0; i < holder->shards.len; i++) {
        if (local->fetches[i].hits)
            note_time(holder, SLOW_FETCH, i, local->fetches[i].nanos, local->fetches[i].hits);
        local->fetches[i] = (FetchTally){0};
    }
    return ok;
}

static bool read_hit(Holder *holder, StoredHit *stored, Error *err)
{
    LocalHolder *local = (LocalHolder *)holder;
    const Hit *hit = holder->picks.items[local->next_pick++].hit;
    size_t at = holder_find(holder, hit->shard);
    const ShardSnapshot *shard = &holder->shards.items[at];
    if (!local->readers) {
        local->readers = arena_array(holder->arena, DocReader *, READERS);
        local->scratch = arena_create_child(holder->arena);
    }
    DocReader **reader = &local->readers[at % READERS];
    if (!*reader)
        *reader = doc_reader_create(holder->arena);
    arena_reset(local->scratch);
    unsigned flags = holder->order->form == HITS_AS_SOURCES ? GET_SOURCE : 0;
    if (!task_check(holder->task, err))
        return false;
    return (view_get(shard->view, hit->doc, flags, *reader, local->scratch, &stored->id,
                     &stored->doc, err) &&
            (!flags || doc_reader_load_source(*reader, shard->meta->mapping, &stored->doc, err))) ||
           error_locate(err, shard->index_name, shard->number);
}

Holder *local_holder_create(Snapshot shards, const SearchOrder *order, Task *task, Arena *arena)
{
    static const HolderType type = {
        begin,      end_survey,           end_rank, end_groups, end_fetch,
        secure_hit, write_hit_for_client, read_hit};
    LocalHolder *local = arena_new(arena, LocalHolder);
    local->base =
        (Holder){.type = &type, .shards = shards, .order = order, .task = task, .arena = arena};
    local->shards = arena_array(arena, SearchShard, shards.len);
    for (size_t i = 0; i < shards.len; i++) {
        const IndexMeta *meta = shards.items[i].meta;
        if (!local->fetches && meta && slow_log_is_on(&meta->settings, SLOW_FETCH))
            local->fetches = arena_array(arena, FetchTally, shards.len);
        ShardContext *context = &local->shards[i].context;
        *context = snapshot_context(&shards.items[i], order->now_millis, task,
                                    shards.len > 1 ? arena_create_child(arena) : arena);
        local->shards[i].is_one_of_many = shards.len > FEW_SHARDS;
        local->shards[i].ahead = shards.items[i].ahead;
        context->refuses_expensive = order->scope.refuses_expensive;
        if (context->position < order->places.len)
            context->foreign_before = order->places.items[context->position] - context->position;
    }
    return &local->base;
}

static bool bind_shard(LocalHolder *local, size_t at, Error *err)
{
    SearchShard *shard = &local->shards[at];
    return shard->fetch.sort || shard_bind(&local->base.order->scope, shard, err);
}

static bool resume_groups(LocalHolder *local, Error *err)
{
    const Holder *holder = &local->base;
    bool *failed = arena_array(holder->arena, bool, holder->shards.len);
    VEC_FOR_EACH(position, &holder->failed) {
        size_t at = holder_find(holder, *position);
        if (at != SIZE_MAX)
            failed[at] = true;
    }
    for (size_t i = 0; i < holder->shards.len; i++)
        if (!failed[i] && holder->shards.items[i].view && !bind_shard(local, i, err))
            return false;
    return true;
}

bool local_holder_resume(Holder *holder, HolderStep step, Error *err)
{
    LocalHolder *local = (LocalHolder *)holder;
    if (step == STEP_GROUPS)
        return resume_groups(local, err);
    VEC_FOR_EACH(pick, &holder->picks) {
        size_t at = holder_find(holder, pick->hit->shard);
        const View *view = at == SIZE_MAX ? NULL : holder->shards.items[at].view;
        if (!view || pick->hit->doc >= view_doc_count(view))
            return error_set(err, ERR_INTERNAL, "another node asked for a hit that is not here");
        if (holder->order->form == HITS_AS_JSON && !bind_shard(local, at, err))
            return false;
    }
    return true;
}
