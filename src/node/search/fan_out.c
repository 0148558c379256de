#include "node/search/fan_out.h"
#include "node/node.h"
#include "node/search/fetch_window.h"
#include "node/search/holder/local.h"
#include "node/search/holder/peer.h"
#include "node/search/placement.h"
#include "search/group_hits.h"

enum { LEAST_CHUNK_BYTES = 1024 };

/* They share one window, so that what is held here does not grow with their number. */
size_t fan_out_chunk_bytes(FetchWindow window, size_t senders)
{
    return MAX(MIN(window.chunk_bytes, window.bytes / senders), (size_t)LEAST_CHUNK_BYTES);
}

void fan_out_open(FanOut *fan_out, Node *node)
{
    const Snapshot *snapshot = fan_out->snapshot;
    Arena *arena = fan_out->arena;
    fan_out->order.window = node_fetch_window(node);
    bool is_spread = false;
    VEC_FOR_EACH(shard, snapshot)
        is_spread |= shard->node.len > 0;
    if (!is_spread) {
        vec_push(arena, &fan_out->holders,
                 local_holder_create(*snapshot, &fan_out->order, fan_out->task, arena));
        return;
    }
    Snapshots parts = snapshot_split(snapshot, arena);
    size_t peers = parts.len - (parts.items[0].items[0].node.len == 0);
    HolderTerms terms = {(uint32_t)snapshot->len, fan_out_chunk_bytes(fan_out->order.window, peers),
                         parts.len == 1 && !fan_out->is_part};
    fan_out->by_position = arena_array(arena, Holder *, snapshot->len);
    VEC_FOR_EACH(part, &parts) {
        Holder *holder =
            part->items[0].node.len
                ? peer_holder_create(node, *part, &fan_out->order, terms, fan_out->task, arena)
                : local_holder_create(*part, &fan_out->order, fan_out->task, arena);
        vec_push(arena, &fan_out->holders, holder);
        VEC_FOR_EACH(shard, part)
            fan_out->by_position[shard->position] = holder;
    }
}

static void retreat(FanOut *fan_out, const Holder *holder, uint32_t position, const Error *failure)
{
    if (!fan_out->has_retreated)
        snapshot_unshare(fan_out->snapshot, fan_out->lasting);
    fan_out->has_retreated = true;
    snapshot_retreat(fan_out->snapshot, position, failure, holder->revision, fan_out->lasting);
}

/* Returns false. */
static bool blame(FanOut *fan_out, const Holder *holder, const Error *failure)
{
    fan_out->blamed = holder;
    bool lost_views = failure->kind == ERR_CONTEXT_MISSING && fan_out->snapshot->grip.id.len == 0;
    if (holder->shards.len == 0 || holder->shards.items[0].node.len == 0 ||
        !(lost_views || failure_is_of_copy(failure) ||
          overload_can_be_avoided(fan_out->snapshot, &holder->shards, failure)))
        return false;
    const ShardSnapshot *named = holder_find_failed(holder, failure);
    VEC_FOR_EACH(shard, &holder->shards)
        if (!named || shard == named)
            retreat(fan_out, holder, shard->position, failure);
    return false;
}

typedef bool (*StepEnding)(FanOut *fan_out, size_t holder, void *context, Error *err);

/* Begins the step on every holder, and then has `end` end it on each. */
static bool take_step(FanOut *fan_out, HolderStep step, StepEnding end, void *context, Error *err)
{
    VEC_FOR_EACH(holder, &fan_out->holders)
        if (!(*holder)->type->begin(*holder, step, err))
            return blame(fan_out, *holder, err);
    for (size_t i = 0; i < fan_out->holders.len; i++)
        if (!end(fan_out, i, context, err))
            return blame(fan_out, fan_out->holders.items[i], err);
    return true;
}

static bool end_survey(FanOut *fan_out, size_t at, void *sum, Error *err)
{
    Holder *holder = fan_out->holders.items[at];
    return holder->type->end_survey(holder, sum, err);
}

bool fan_out_survey(FanOut *fan_out, Corpus *sum, Error *err)
{
    return take_step(fan_out, STEP_SURVEY, end_survey, sum, err);
}

static bool end_rank(FanOut *fan_out, size_t at, void *partials, Error *err)
{
    Holder *holder = fan_out->holders.items[at];
    return holder->type->end_rank(holder, (SearchPartial *)partials + at, err);
}

/* A shard that had failed before the attempt has no copy left to try. */
static void review_failures(FanOut *fan_out, Holder *holder, const SearchPartial *partial)
{
    VEC_FOR_EACH(failure, &partial->failures) {
        const ShardSnapshot *shard = holder_find_failed(holder, *failure);
        if (!shard || shard->failure)
            continue;
        vec_push(fan_out->arena, &holder->failed, shard->position);
        if (fan_out->snapshot->placement && failure_is_of_copy(*failure))
            retreat(fan_out, holder, shard->position, *failure);
    }
}

bool fan_out_rank(FanOut *fan_out, SearchPartial *merged, Error *err)
{
    SearchScope *scope = &fan_out->order.scope;
    if (fan_out->order.shares_statistics && !scope->corpus && fan_out->snapshot->len > 1) {
        Corpus *sum = arena_new(fan_out->arena, Corpus);
        if (!fan_out_survey(fan_out, sum, err))
            return false;
        scope->corpus = sum;
    }
    size_t count = fan_out->holders.len;
    SearchPartial *partials =
        count > 1 ? arena_array(fan_out->arena, SearchPartial, count) : merged;
    if (!take_step(fan_out, STEP_RANK, end_rank, partials, err))
        return false;
    for (size_t i = 0; i < count; i++)
        review_failures(fan_out, fan_out->holders.items[i], &partials[i]);
    return !fan_out->has_retreated &&
           (count == 1 ||
            search_partials_merge(scope->request, partials, count, search_window(scope->request),
                                  fan_out->arena, merged, err));
}

typedef struct Grouping {
    Arena *arena;
    SearchPartial *lists;
} Grouping;

static bool end_groups(FanOut *fan_out, size_t at, void *context, Error *err)
{
    Grouping *grouping = context;
    const SearchRequest *request = fan_out->order.scope.request;
    Holder *holder = fan_out->holders.items[at];
    Arena *arena = grouping->arena;
    size_t searches = search_group_searches(request), count = holder->groups.len * searches;
    SearchPartial *found = arena_try_alloc(arena, count * sizeof *found, "inner_hits", err);
    if (!found || !holder->type->end_groups(holder, arena, found, err))
        return false;
    const SearchRequest **forms = at > 0 ? group_hits_forms(request, arena) : NULL;
    for (size_t i = 0; forms && i < count; i++) {
        const SearchRequest *form = forms[i % searches];
        SearchPartial both[] = {grouping->lists[i], found[i]};
        if (!search_partials_merge(form, both, 2, search_window(form), arena, &found[i], err))
            return false;
    }
    grouping->lists = found;
    return true;
}

SearchPartial *fan_out_rank_groups(FanOut *fan_out, GroupList groups, HitList heads, Arena *arena,
                                   Error *err)
{
    VEC_FOR_EACH(holder, &fan_out->holders) {
        (*holder)->groups = groups;
        (*holder)->heads = heads;
    }
    Grouping grouping = {.arena = arena};
    return take_step(fan_out, STEP_GROUPS, end_groups, &grouping, err) ? grouping.lists : NULL;
}

static bool end_fetch(FanOut *fan_out, size_t at, void *context UNUSED, Error *err)
{
    Holder *holder = fan_out->holders.items[at];
    return holder->type->end_fetch(holder, err);
}

bool fan_out_fetch(FanOut *fan_out, PickList picks, size_t secured_bytes, Error *err)
{
    VEC_FOR_EACH(holder, &fan_out->holders)
        (*holder)->picks = fan_out->by_position ? (PickList){0} : picks;
    for (size_t i = 0; fan_out->by_position && i < picks.len; i++)
        vec_push(fan_out->arena, &fan_out_holder(fan_out, picks.items[i].hit)->picks,
                 picks.items[i]);
    if (!take_step(fan_out, STEP_FETCH, end_fetch, NULL, err))
        return false;
    for (size_t i = 0, bytes = 0; fan_out->by_position && i < picks.len && bytes < secured_bytes;
         i++) {
        Holder *holder = fan_out_holder(fan_out, picks.items[i].hit);
        if (!holder->type->secure_hit(holder, &bytes, err))
            return blame(fan_out, holder, err);
    }
    return true;
}
