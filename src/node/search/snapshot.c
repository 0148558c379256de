#include "node/search/snapshot.h"
#include "base/clock.h"
#include "cluster/routing.h"
#include "mapping/series.h"
#include "node/search/implied_routing.h"
#include "node/search/lookups.h"
#include "node/search/preference.h"
#include "query/combine.h"
#include "query/weight/weight.h"

/* The shards of one index that a search reads. */
typedef struct Choice {
    Index *index;
    const Query *filter;
    bool *chosen; /* By shard number. */
    int count, taken;
} Choice;

static void keep_routed(const IndexMeta *meta, StrList values, Arena *arena, bool *chosen)
{
    bool *routed = arena_array(arena, bool, meta->shard_count);
    VEC_FOR_EACH(value, &values)
        routing_mark_shards(meta->routing, *value, routed);
    for (int i = 0; i < meta->shard_count; i++)
        chosen[i] &= routed[i];
}

static void keep_implied(const IndexScope *scope, const Json *query, Arena *arena, bool *chosen)
{
    const IndexMeta *meta = scope->meta;
    RoutingValues values = {0};
    if (query && implied_routing(meta, query, arena, &values))
        keep_routed(meta, (StrList){values.items, values.len}, arena, chosen);
    values.len = 0;
    bool all_imply = scope->filters.len > 0;
    VEC_FOR_EACH(filter, &scope->filters)
        all_imply = all_imply && implied_routing(meta, *filter, arena, &values);
    if (all_imply)
        keep_routed(meta, (StrList){values.items, values.len}, arena, chosen);
}

static void choose_shards(const IndexScope *scope, const Preference *preference, const Json *query,
                          bool shares_statistics, Arena *arena, Choice *choice)
{
    const IndexMeta *meta = scope->meta;
    choice->chosen = arena_array(arena, bool, meta->shard_count);
    for (int i = 0; i < meta->shard_count; i++)
        choice->chosen[i] = preference_allows(preference, i);
    if (scope->routing.len)
        keep_routed(meta, scope->routing, arena, choice->chosen);
    /* Shared statistics count the shards without a match too. */
    if (meta->routing.field.len && !shares_statistics)
        keep_implied(scope, query, arena, choice->chosen);
    for (int i = 0; i < meta->shard_count; i++)
        choice->count += choice->chosen[i];
}

static bool parse_filters(const IndexScope *scope, Arena *arena, Choice *choice, Error *err)
{
    VEC_FOR_EACH(filter, &scope->filters) {
        const Json *own = json_parse(arena, (*filter)->text, err);
        const Query *query = own ? query_parse(arena, own, err) : NULL;
        if (!query)
            return false;
        choice->filter = query_either(arena, choice->filter, query);
    }
    return true;
}

static ShardSnapshot take_shard(Choice *choice, int number, Arena *arena)
{
    Error err;
    const View *view = index_view(choice->index, number, arena, &err);
    /* Read after the view, so that the mapping knows every field in it. */
    ShardSnapshot snapshot = {.meta = index_meta(choice->index, arena),
                              .number = number,
                              .rank = choice->taken++,
                              .peers = choice->count,
                              .filter = choice->filter,
                              .view = view,
                              .stats = index_search_stats(choice->index, number)};
    if (!view) {
        error_locate(&err, index_name(choice->index), number);
        snapshot.failure = arena_copy(arena, &err, sizeof err);
    }
    return snapshot;
}

/* `holder` keeps the indices open, and `arena` their views. */
static bool take(Node *node, const SearchTarget *target, const Json *query, Task *task,
                 Arena *holder, Arena *arena, Snapshot *snapshot, Error *err)
{
    ScopedIndices indices;
    Preference preference;
    *snapshot = (Snapshot){0};
    if (!preference_parse(node, target->preference, holder, &preference, err) ||
        !node_resolve_search(node, target->indices, target->routing, target->options, holder,
                             &indices, err))
        return false;
    Choice *choices = arena_array(holder, Choice, indices.len);
    int most_shards = 0;
    for (size_t i = 0; i < indices.len; i++) {
        const IndexScope *scope = &indices.items[i].scope;
        if (scope->routing.len && !series_forbid(scope->meta->mapping, scope->meta->name,
                                                 "searching with a specified routing", err))
            return false;
        choices[i].index = indices.items[i].index;
        choose_shards(scope, &preference, query, target->shares_statistics, holder, &choices[i]);
        most_shards = MAX(most_shards, scope->meta->shard_count);
        if (!parse_filters(scope, arena, &choices[i], err))
            return false;
    }
    for (int number = 0; number < most_shards; number++)
        for (Choice *choice = choices; choice < choices + indices.len; choice++)
            if (choice->taken < choice->count && choice->chosen[number])
                vec_push(arena, snapshot, take_shard(choice, number, arena));
    LookupList lookups = lookups_take(arena);
    return lookups_fetch(node, &lookups, snapshot, task, arena, err);
}

bool snapshot_take(Node *node, const SearchTarget *target, const Json *query, Task *task,
                   Arena *arena, Snapshot *snapshot, Error *err)
{
    return take(node, target, query, task, arena, arena, snapshot, err);
}

bool snapshot_take_lasting(Node *node, const SearchTarget *target, const Json *query, Task *task,
                           Arena *arena, Snapshot *snapshot, Error *err)
{
    Arena *holder = arena_create_child(arena);
    bool ok = take(node, target, query, task, holder, arena, snapshot, err);
    VEC_FOR_EACH(shard, snapshot) {
        search_stats_open_context(shard->stats, arena);
        shard->stats = NULL;
    }
    arena_free(holder);
    return ok;
}

ShardContext snapshot_context(const ShardSnapshot *shard, uint32_t position, int64_t now_millis,
                              Task *task, Arena *arena)
{
    return (ShardContext){
        .task = task,
        .arena = arena,
        .index_name = shard->meta->name,
        .shard = shard->number,
        .position = position,
        .mapping = shard->meta->mapping,
        .settings = &shard->meta->settings,
        .view = shard->view,
        .filter = shard->filter,
        .now_millis = now_millis,
    };
}

bool snapshot_may_match(const ShardSnapshot *shard, const Query *filter, Task *task, bool *may,
                        Error *err)
{
    ShardContext context =
        snapshot_context(shard, 0, clock_epoch_millis(), task, arena_create_child(task->arena));
    const Weight *weight = query_bind(filter, &context, false, err);
    bool ok = weight != NULL;
    *may = ok && weight_is_all(weight);
    for (size_t i = 0; ok && !*may && i < shard->view->len; i++) {
        Matcher *matcher = weight_matcher(weight, &shard->view->items[i], context.arena, err);
        ok = matcher != NULL;
        *may = ok && matcher_next_window(matcher, 0) != NO_WINDOW;
    }
    arena_free(context.arena);
    return ok;
}
