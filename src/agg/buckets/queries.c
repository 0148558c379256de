#include "agg/buckets/queries.h"
#include <stdlib.h>

bool queries_add(QueriesAgg *agg, Arena *arena, const Json *json, Error *err)
{
    const Query *query = query_parse(arena, json, err);
    if (query)
        vec_push(arena, &agg->queries, query);
    return query != NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return str_compare((*(const Json *const *)a)->key, (*(const Json *const *)b)->key);
}

bool queries_add_all(QueriesAgg *agg, Arena *arena, const Json *queries, Str **names, Error *err)
{
    const Json **members = arena_array(arena, const Json *, queries->len);
    size_t count = 0;
    JSON_FOR_EACH(member, queries)
        members[count++] = member;
    if (queries->type == JSON_OBJECT) {
        qsort(members, count, sizeof *members, compare_keys);
        *names = arena_array(arena, Str, count + 1);
    }
    for (size_t i = 0; i < count; i++) {
        if (!queries_add(agg, arena, members[i], err))
            return false;
        if (queries->type == JSON_OBJECT)
            (*names)[i] = members[i]->key;
    }
    return true;
}

bool queries_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    const QueriesAgg *agg = (const QueriesAgg *)base->agg;
    const Weight **weights = arena_array(shard->arena, const Weight *, agg->queries.len);
    ((BoundQueries *)base)->weights = weights;
    for (size_t i = 0; i < agg->queries.len; i++) {
        weights[i] = query_bind(agg->queries.items[i], shard, false, err);
        if (!weights[i] || !task_check(shard->task, err))
            return false;
    }
    return true;
}

static void match_queries(FixedCollector *fixed, uint32_t window, WindowBits *sets)
{
    const QueriesAgg *agg = (const QueriesAgg *)fixed->table.base.agg;
    for (size_t i = 0; i < agg->queries.len; i++) {
        Matcher *matcher = ((QueriesCollector *)fixed)->matchers[i];
        if (matcher->extent == MATCHES_NONE)
            window_clear(&sets[i]);
        else if (matcher->extent == MATCHES_SOME)
            matcher_match(matcher, window, &sets[i]);
        if (agg->has_other)
            window_and_not(&sets[agg->queries.len], &sets[i]);
    }
}

bool queries_enter(Collector *base, Error *err)
{
    QueriesCollector *collector = (QueriesCollector *)base;
    const QueriesAgg *agg = (const QueriesAgg *)base->agg;
    if (collector->matcher_arena)
        arena_reset(collector->matcher_arena);
    else
        collector->matcher_arena = arena_create_child(base->arena);
    collector->matchers = arena_array(collector->matcher_arena, Matcher *, agg->queries.len);
    for (size_t i = 0; i < agg->queries.len; i++) {
        collector->matchers[i] = weight_matcher(((const BoundQueries *)base->bound)->weights[i],
                                                base->run->segment, collector->matcher_arena, err);
        if (!collector->matchers[i] || !task_check(base->run->plan->shard->task, err))
            return false;
    }
    return fixed_enter(&collector->fixed, agg->queries.len + agg->has_other, match_queries, err);
}

bool queries_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    const QueriesAgg *agg = (const QueriesAgg *)bound->agg;
    if (agg->has_other || agg->base.children.len > 0)
        return false;
    for (size_t i = 0; i < agg->queries.len; i++) {
        uint32_t count;
        if (!weight_count(((const BoundQueries *)bound)->weights[i], segment, &count))
            return false;
    }
    return true;
}

bool queries_summarize(Collector *collector, Error *err)
{
    const BoundQueries *bound = (const BoundQueries *)collector->bound;
    for (size_t i = 0; i < ((const QueriesAgg *)collector->agg)->queries.len; i++) {
        uint32_t count = 0;
        weight_count(bound->weights[i], collector->run->segment, &count);
        if (!bucket_table_add((BucketTable *)collector, (int64_t)i, count, err))
            return false;
    }
    return true;
}
