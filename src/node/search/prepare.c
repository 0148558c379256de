#include "node/search/prepare.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/remote/remotes.h"
#include "node/search/federation/lookups.h"
#include "node/search/lookups.h"

bool boosts_for_cluster(Node *node, const SearchRequest *request, Str alias, bool takes_unaliased,
                        Arena *arena, IndexBoosts *boosts, Error *err)
{
    *boosts = (IndexBoosts){0};
    VEC_FOR_EACH(given, &request->index_boosts) {
        ClusterIndices split;
        if (!remotes_split(node, (StrList){&given->indices, 1}, arena, &split, err))
            return false;
        if (split.has_local && takes_unaliased)
            vec_push(arena, boosts, *given);
        VEC_FOR_EACH(part, &split.remotes)
            if (str_equals(part->remote->alias, alias))
                vec_push(arena, boosts, (IndexBoost){part->expressions.items[0], given->boost});
    }
    return true;
}

/* The first expression that names an index gives its boost. */
bool boosts_resolve(Node *node, IndexBoosts boosts, IndicesOptions options, Task *task,
                    Arena *arena, SearchScope *scope, Error *err)
{
    VEC_FOR_EACH(given, &boosts) {
        Arena *scratch = arena_create_child(arena);
        IndexList indices = {0};
        bool ok = task_check(task, err) && node_resolve(node, (StrList){&given->indices, 1},
                                                        options, scratch, &indices, err);
        VEC_FOR_EACH(index, &indices)
            if (ok && !str_map_get(&scope->index_boosts, index_name(*index)))
                str_map_put(arena, &scope->index_boosts, arena_copy_str(arena, index_name(*index)),
                            &given->boost);
        arena_free(scratch);
        if (!ok)
            return false;
    }
    return true;
}

bool search_settle(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                   Arena *arena, SearchOrder *order, Error *err)
{
    SearchScope *scope = &order->scope;
    order->now_millis = clock_epoch_millis();
    order->shares_statistics = target->shares_statistics;
    scope->max_buckets = node_setting_int(node, &setting_max_buckets);
    scope->refuses_expensive = !node_setting_bool(node, &setting_allow_expensive_queries);
    return lookups_fetch_remote(node, &scope->request->lookups, task, arena, err) &&
           lookups_fetch(node, &scope->request->lookups, snapshot, task, arena, err);
}

bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                    Arena *arena, SearchOrder *order, Error *err)
{
    IndexBoosts boosts;
    return search_settle(node, target, snapshot, task, arena, order, err) &&
           boosts_for_cluster(node, order->scope.request, STR_NONE, true, arena, &boosts, err) &&
           boosts_resolve(node, boosts, target->options, task, arena, &order->scope, err);
}
