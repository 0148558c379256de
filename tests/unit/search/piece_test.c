/* Pieces that share their progress find what one piece would, whichever of them runs first. */
#include "search/piece.h"
#include "support/search_world.h"
#include <math.h>
#include <stdio.h>

enum { WINDOWS = 8, DOCS = WINDOWS * WINDOW_DOCS, PIECES = 4 };

/* Few different texts, so that most scores tie. */
static int set_up(void **state)
{
    static const char *const texts[] = {"a", "a b", "a a b", "b c c", "a b c z", "z"};
    TestShard *shard = *state =
        test_shard_create("{\"properties\":{\"t\":{\"type\":\"text\"},\"n\":{\"type\":\"long\"}}}");
    Rng rng = {1};
    for (uint32_t doc = 0; doc < DOCS; doc++) {
        char source[64];
        snprintf(source, sizeof source, "{\"t\":\"%s\",\"n\":%u}",
                 rng_below(&rng, 500) ? texts[rng_below(&rng, COUNT_OF(texts))] : "a a b b c",
                 rng_below(&rng, 300));
        test_shard_add(shard, str_from(source));
    }
    test_shard_refresh(shard, false);
    return 0;
}

static int tear_down(void **state)
{
    test_shard_free(*state);
    return 0;
}

static ShardPlan plan_of(const SearchRequest *request, const ShardContext *context)
{
    Error err;
    ShardPlan plan = {.context = context,
                      .weight = query_bind(request->query, context, true, &err),
                      .top = {.plan = sort_bind(request->sort, context, &err),
                              .size = search_window(request),
                              .after_doc = INT64_MAX,
                              .scored = true,
                              .fixed_score = NAN},
                      .count_up_to = request->count_up_to};
    assert_ok(plan.weight && plan.top.plan, err);
    if (request->collapse)
        assert_ok(plan.top.group = collapse_bind(request->collapse, context, &err), err);
    if (request->search_after)
        assert_ok(plan.top.after =
                      sort_read_values(plan.top.plan, request->search_after, context, &err),
                  err);
    plan.order = top_order(&plan.top);
    return plan;
}

/* Runs `count` pieces one after another, from `first` on and around. */
static SearchPartial run_pieces(const SearchRequest *request, const ShardPlan *plan, uint32_t count,
                                uint32_t first)
{
    Error err;
    Arena *arena = plan->context->arena;
    Progress progress = {.floor = -INFINITY};
    SearchPartial parts[PIECES], merged;
    for (uint32_t turn = 0; turn < count; turn++) {
        uint32_t number = (first + turn) % count;
        parts[number] = search_partial_empty();
        Piece piece = {plan, count > 1 ? &progress : NULL, arena, .result = &parts[number]};
        Slice slice = {plan->context->view->items, number * WINDOWS / count,
                       (number + 1) * WINDOWS / count,
                       .counted = plan->count_up_to == TOTAL_UNTRACKED};
        vec_push(arena, &piece.slices, slice);
        assert_ok(piece_run(&piece, &err), err);
    }
    assert_ok(search_partials_merge(request, parts, count, plan->top.size, arena, &merged, &err),
              err);
    return merged;
}

static const SearchRequest *request_of(TestShard *shard, const char *words, const char *options)
{
    Arena *arena = shard->context.arena;
    arena_reset(arena);
    return world_request(arena_format(arena, "{'query':{'match':{'t':'%s'}},%s}", words, options),
                         arena);
}

static void hits_do_not_depend_on_the_order_of_pieces(void **state)
{
    static const char *const words[] = {"a", "a b", "a b c"};
    static const char *const options[] = {
        "'size':1",
        "'size':40,'track_total_hits':false",
        "'size':40,'track_total_hits':true",
        "'size':20,'track_total_hits':100,'sort':['_score',{'n':'desc'}]",
        "'size':20,'track_total_hits':false,'collapse':{'field':'n'}",
        "'size':20,'track_total_hits':false,'sort':['_score','n'],'search_after':[0.7,100]",
    };
    TestShard *shard = *state;
    for (size_t round = 0; round < COUNT_OF(words) * COUNT_OF(options); round++) {
        const SearchRequest *request =
            request_of(shard, words[round % COUNT_OF(words)], options[round / COUNT_OF(words)]);
        ShardPlan plan = plan_of(request, &shard->context);
        HitList expected = run_pieces(request, &plan, 1, 0).hits;
        assert_int_equal(expected.len, request->size);
        for (uint32_t first = 0; first < PIECES; first++) {
            HitList hits = run_pieces(request, &plan, PIECES, first).hits;
            assert_int_equal(hits.len, expected.len);
            for (size_t i = 0; i < hits.len; i++)
                assert_int_equal(hits.items[i].doc, expected.items[i].doc);
        }
    }
}

/* A limit that the first pieces reach exactly must not pass for the total. */
static void counting_ends_only_above_the_limit(void **state)
{
    TestShard *shard = *state;
    const SearchRequest *request = request_of(shard, "a b c z", "'size':1");
    ShardPlan plan = plan_of(request, &shard->context);
    for (plan.count_up_to = WINDOW_DOCS; plan.count_up_to <= DOCS; plan.count_up_to += WINDOW_DOCS)
        assert_int_equal(run_pieces(request, &plan, PIECES, 1).total,
                         MIN(plan.count_up_to + WINDOW_DOCS, DOCS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_do_not_depend_on_the_order_of_pieces),
        cmocka_unit_test(counting_ends_only_above_the_limit),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
