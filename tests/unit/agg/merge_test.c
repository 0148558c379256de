/* One shard gives the same answer as many, in whatever groups their partials are merged.
 * A new aggregation type needs a row in support/agg_cases.h. */
#include "agg/agg.h"
#include "support/agg_cases.h"
#include "support/search_world.h"
#include <stdio.h>

/* It needs a time-series index, and so is tried in tests/api/aggregations/test_shard_merging.py. */
static const char tried_elsewhere[] = "time_series";

/* Each case is tried alone and under these. */
static const char *const parents[] = {"'terms':{'field':'few'}",
                                      "'histogram':{'field':'n','interval':25}"};

/* Merges runs of neighbours, chosen at random or else all at once, until one partial is left. */
static AggPartial *merge_all(const Aggs *aggs, AggPartial **partials, size_t count, Rng *rng,
                             Arena *arena)
{
    while (count > 1) {
        size_t first = rng ? rng_below(rng, (uint32_t)count - 1) : 0;
        size_t len = rng ? 2 + rng_below(rng, (uint32_t)(count - first - 1)) : count;
        Error err;
        AggPartial *merged = agg_partials_merge(aggs, partials + first, len, arena, &err);
        assert_ok(merged, err);
        partials[first] = merged;
        memmove(partials + first + 1, partials + first + len,
                (count - first - len) * sizeof(void *));
        count -= len - 1;
    }
    return partials[0];
}

static const Json *answer(World *world, const SearchRequest *request, TestShard *const *shards,
                          size_t count, Rng *grouping, Arena *arena)
{
    AggPartial *partials[WORLD_MOST_SHARDS] = {0};
    for (size_t i = 0; i < count; i++) {
        SearchPartial partial = world_search(request, shards[i], i, arena);
        assert_ok(partial.failures.len == 0, *partial.failures.items[0]);
        partials[i] = partial.aggs;
    }
    SearchPartial merged = {.aggs = merge_all(request->aggs, partials, count, grouping, arena)};
    return world_answer(world, request, &merged, arena);
}

static void check_case(World *world, const AggCase *item, const char *parent)
{
    Arena *arena = arena_create_child(world->task.arena);
    Str body = agg_case_body(item, parent, arena);
    const SearchRequest *request = world_request(body, arena);
    const Json *expected =
        item->traits & DEPENDS_ON_SHARDS
            ? answer(world, request, world->parts, world->part_count, NULL, arena)
            : answer(world, request, &world->whole, 1, NULL, arena);
    world_expect_same(answer(world, request, world->parts, world->part_count, &world->rng, arena),
                      expected, body);
    arena_free(arena);
}

static void any_grouping_of_shards_equals_one_shard(UNUSED void **state)
{
    static const uint32_t sizes[] = {9, 150, 1500};
    for (uint64_t seed = 0; seed < COUNT_OF(sizes); seed++) {
        World world;
        world_open(&world, seed, sizes[seed], false);
        for (const AggCase *item = agg_cases; item < agg_cases + COUNT_OF(agg_cases); item++) {
            check_case(&world, item, NULL);
            for (size_t i = 0; !(item->traits & TOP_ONLY) && i < COUNT_OF(parents); i++)
                check_case(&world, item, parents[i]);
        }
        world_close(&world);
    }
}

static bool has_case(const AggType *type)
{
    char key[80];
    snprintf(key, sizeof key, "'%s':{", type->name);
    for (size_t i = 0; i < COUNT_OF(agg_cases); i++) {
        if (strstr(agg_cases[i].body, key))
            return true;
    }
    return false;
}

static void every_type_has_a_case(UNUSED void **state)
{
    size_t count, lacking = 0;
    const AggType *const *types = agg_types(&count);
    for (size_t i = 0; i < count; i++) {
        if (!has_case(types[i]) && strcmp(types[i]->name, tried_elsewhere) != 0) {
            print_error("agg_cases.h has no row for [%s]\n", types[i]->name);
            lacking++;
        }
    }
    assert_int_equal(lacking, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_grouping_of_shards_equals_one_shard),
        cmocka_unit_test(every_type_has_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
