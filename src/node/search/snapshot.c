#include "node/search/snapshot.h"
#include "cluster/routing.h"
#include "mapping/series.h"
#include "node/index/internal.h"
#include "node/search/implied_routing.h"
#include "node/search/lookups.h"
#include "node/search/placement.h"
#include "node/veil/veil.h"
#include "query/weight/weight.h"

/* The shards of one index that a search reads. */
typedef struct Choice {
    Index *index;
    Str far_name;
    WrittenQuery *filter;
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
    if (scope->filters.len)
        choice->filter = arena_new(arena, WrittenQuery);
    VEC_FOR_EACH(filter, &scope->filters)
        if (!written_query_add(choice->filter, (*filter)->text, arena, err))
            return false;
    return true;
}

void snapshot_view_here(ShardSnapshot *shard, Task *task, Arena *arena)
{
    Error err;
    shard->view = index_view(shard->index, shard->number, arena, &err);
    /* Read after the view, so that the mapping knows every field in it. */
    Veil veil = veil_of(shard->index->node, index_meta(shard->index, arena), task, arena);
    if (shard->view)
        shard->view = veil_view(&veil, shard->view, &err);
    shard->hides_documents = veil.hides_documents;
    shard->meta = veil.meta;
    shard->index_name = shard->meta->name;
    if (!shard->view) {
        error_locate(&err, shard->index_name, shard->number);
        shard->failure = arena_copy(arena, &err, sizeof err);
    }
}

Snapshot snapshot_begin(Node *node, const Preference *preference, Task *task, Arena *arena)
{
    return (Snapshot){.placement = placement_create(node, preference, task, arena)};
}

bool snapshot_add(Snapshot *snapshot, ShardSnapshot shard, Task *task, Arena *arena, Error *err)
{
    shard.position = (uint32_t)snapshot->len;
    if (!snapshot->placement)
        snapshot_view_here(&shard, task, arena);
    else if (!placement_choose(snapshot->placement, &shard, arena, err))
        return false;
    vec_push(arena, snapshot, shard);
    return true;
}

static bool add_chosen(Choice *choice, int number, Task *task, Arena *arena, Snapshot *snapshot,
                       Error *err)
{
    if (choice->taken == choice->count || !choice->chosen[number])
        return true;
    ShardSnapshot shard = {.index = choice->index,
                           .number = number,
                           .far_name = choice->far_name,
                           .rank = choice->taken++,
                           .peers = choice->count,
                           .filter = choice->filter};
    return snapshot_add(snapshot, shard, task, arena, err);
}

bool snapshot_take_apart(Node *node, const SearchTarget *target, const Json *query, Task *task,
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
        if (target->alias.len)
            choices[i].far_name = arena_format(arena, "%.*s:%.*s", STR_ARG(target->alias),
                                               STR_ARG(scope->meta->name));
        choose_shards(scope, &preference, query, target->shares_statistics, holder, &choices[i]);
        most_shards = MAX(most_shards, scope->meta->shard_count);
        if (!parse_filters(scope, arena, &choices[i], err))
            return false;
    }
    *snapshot = snapshot_begin(node, &preference, task, holder);
    for (int number = 0; number < most_shards; number++)
        for (size_t i = 0; i < indices.len; i++)
            if (!add_chosen(&choices[i], number, task, arena, snapshot, err))
                return false;
    LookupList lookups = {0};
    for (size_t i = 0; i < indices.len; i++)
        for (size_t j = 0; choices[i].filter && j < choices[i].filter->lookups.len; j++)
            vec_push(holder, &lookups, choices[i].filter->lookups.items[j]);
    return lookups_fetch(node, &lookups, snapshot, task, arena, err);
}

bool snapshot_take(Node *node, const SearchTarget *target, const Json *query, Task *task,
                   Arena *arena, Snapshot *snapshot, Error *err)
{
    return snapshot_take_apart(node, target, query, task, arena, arena, snapshot, err);
}

void snapshot_detach(Snapshot *snapshot, Arena *arena)
{
    snapshot->placement = NULL;
    VEC_FOR_EACH(shard, snapshot) {
        if (shard->view)
            search_stats_open_context(index_search_stats(shard->index, shard->number), arena);
        shard->index = NULL;
    }
}

void snapshot_keep(Snapshot *snapshot, bool (*keeps)(const ShardSnapshot *, const void *),
                   const void *context)
{
    uint32_t kept = 0;
    VEC_FOR_EACH(shard, snapshot) {
        if (!keeps(shard, context))
            continue;
        shard->position = kept;
        snapshot->items[kept++] = *shard;
    }
    snapshot->len = kept;
}

Snapshots snapshot_split(const Snapshot *snapshot, Arena *arena)
{
    StrMap by_node = {0};
    str_map_entry(arena, &by_node, STR(""));
    VEC_FOR_EACH(shard, snapshot) {
        StrMapEntry *entry =
            str_map_entry(arena, &by_node, shard->node.len ? shard->node : STR(""));
        if (!entry->value)
            entry->value = arena_copy(arena, &(Snapshot){.grip = snapshot->grip}, sizeof(Snapshot));
        vec_push(arena, (Snapshot *)entry->value, *shard);
    }
    Snapshots parts = {0};
    VEC_FOR_EACH(entry, &by_node)
        if (entry->value)
            vec_push(arena, &parts, *(Snapshot *)entry->value);
    return parts;
}

void snapshot_unshare(Snapshot *snapshot, Arena *arena)
{
    snapshot->items = arena_copy(arena, snapshot->items, snapshot->len * sizeof(ShardSnapshot));
    snapshot->capacity = snapshot->len;
}

bool snapshot_cut(Snapshot *snapshot, const Slicing *slicing, bool shares_views, Task *task,
                  Arena *arena, Error *err)
{
    if (slicing->max == 0)
        return true;
    snapshot->grip.slicing = *slicing;
    snapshot->grip.shares_views = shares_views;
    snapshot_unshare(snapshot, arena);
    VEC_FOR_EACH(shard, snapshot) {
        if (!shard->view)
            continue;
        ShardContext context = snapshot_context(shard, 0, task, arena);
        shard->view =
            slicing_apply(slicing, &context, shard->rank, shard->peers, shares_views, err);
        if (!shard->view)
            return false;
    }
    return true;
}

ShardContext snapshot_context(const ShardSnapshot *shard, int64_t now_millis, Task *task,
                              Arena *arena)
{
    return (ShardContext){
        .task = task,
        .arena = arena,
        .index_name = shard->far_name.len ? shard->far_name : shard->index_name,
        .shard = shard->number,
        .position = shard->position,
        .mapping = shard->view ? shard->meta->mapping : NULL,
        .settings = shard->view ? &shard->meta->settings : NULL,
        .view = shard->view,
        .filter = shard->filter ? shard->filter->query : NULL,
        .now_millis = now_millis,
    };
}

/* Statistics would tell of hidden documents, so where there are any it looks for a real match. */
static bool segment_may_match(const ViewSegment *segment, Matcher *matcher,
                              const ShardContext *context, bool *may, Error *err)
{
    for (uint32_t window = 0; !*may && (window = matcher_next_window(matcher, window)) != NO_WINDOW;
         window++) {
        WindowBits docs;
        view_live_window(segment, window, &docs);
        if (segment->disclosed)
            matcher_match(matcher, window, &docs);
        *may = !segment->disclosed || !window_is_empty(&docs);
        if (!context_check(context, err))
            return false;
    }
    return true;
}

bool shard_may_match(const ShardContext *context, const Query *filter, bool *may, Error *err)
{
    const Weight *weight = query_bind(filter, context, false, err);
    bool ok = weight != NULL;
    *may = ok && weight_is_all(weight);
    for (size_t i = 0; ok && !*may && i < context->view->len; i++) {
        Matcher *matcher = weight_matcher(weight, &context->view->items[i], context->arena, err);
        ok = matcher && segment_may_match(&context->view->items[i], matcher, context, may, err);
    }
    return ok;
}
