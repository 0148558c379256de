#include "node/search/prepare.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/search/lookups.h"

/* The first expression that names an index gives its boost. */
static bool resolve_boosts(Node *node, IndicesOptions options, Task *task, Arena *arena,
                           SearchScope *scope, Error *err)
{
    VEC_FOR_EACH(given, &scope->request->index_boosts) {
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

bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                    Arena *arena, SearchOrder *order, Error *err)
{
    SearchScope *scope = &order->scope;
    order->now_millis = clock_epoch_millis();
    order->shares_statistics = target->shares_statistics;
    scope->max_buckets = node_setting_int(node, &setting_max_buckets);
    scope->refuses_expensive = !node_setting_bool(node, &setting_allow_expensive_queries);
    return lookups_fetch(node, &scope->request->lookups, snapshot, task, arena, err) &&
           resolve_boosts(node, target->options, task, arena, scope, err);
}
