#include "node/search/prepare.h"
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

/* A shard that cannot bind the query adds what it got to, and fails when it is searched. */
static bool gather_corpus(const Snapshot *snapshot, int64_t now_millis, Task *task, Arena *arena,
                          SearchScope *scope, Error *err)
{
    Corpus *sum = arena_new(arena, Corpus);
    Arena *scratch = arena_create_child(arena);
    VEC_FOR_EACH(shard, snapshot) {
        if (!shard->view)
            continue;
        ShardContext context = snapshot_context(shard, 0, now_millis, task, scratch);
        Corpus own = shard_gather_corpus(scope->request, &context);
        corpus_add(sum, arena, &own);
        arena_reset(scratch);
        if (!task_check(task, err))
            return false;
    }
    scope->corpus = sum;
    return true;
}

bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot,
                    int64_t now_millis, Task *task, Arena *arena, SearchScope *scope, Error *err)
{
    scope->max_buckets = node_setting_int(node, &setting_max_buckets);
    scope->refuses_expensive = !node_setting_bool(node, &setting_allow_expensive_queries);
    scope->node_id = str_from(node->id);
    return lookups_fetch(node, &scope->request->lookups, snapshot, task, arena, err) &&
           resolve_boosts(node, target->options, task, arena, scope, err) &&
           (!target->shares_statistics || snapshot->len < 2 ||
            gather_corpus(snapshot, now_millis, task, arena, scope, err));
}
