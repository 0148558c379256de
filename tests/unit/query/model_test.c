/* Random query trees against a brute-force model, by every way of running them.
 * TRAWL_QUERY_ROUNDS asks for a longer run. */
#include "base/memory.h"
#include "support/numbers.h"
#include "support/query_model.h"
#include <math.h>

enum { DEFAULT_ROUNDS = 400, TOP_MAX = 100 };

typedef struct Run {
    TestShard *shard;
    Rng *rng;
    ModelQuery query;
    const Weight *weight;
    float *scores; /* From matching and scoring everything. */
} Run;

#define expect(condition, run, doc)                                                     \
    do {                                                                                \
        if (!(condition)) {                                                             \
            print_error("%.*s\n", STR_ARG((run)->query.json));                          \
            fail_msg("%s fails at document %u, which scores %.9g for the model's %.9g", \
                     #condition, doc, (run)->scores[doc], (run)->query.scores[doc]);    \
        }                                                                               \
    } while (0)

static void check_everything(Run *run, bool scored)
{
    Error err;
    assert_ok(run->weight = test_shard_bind(run->shard, run->query.json, scored, &err), err);
    test_shard_score_all(run->shard, run->weight, scored, run->scores);
    float constant;
    bool is_constant = scored && weight_constant_score(run->weight, &constant);
    VEC_FOR_EACH(segment, run->shard->view) {
        uint32_t matches = 0, counted;
        for (uint32_t doc = segment->base; doc < segment->base + segment->doc_count; doc++) {
            double wanted = run->query.scores[doc];
            expect((run->scores[doc] >= 0) == (wanted >= 0), run, doc);
            if (wanted >= 0 && scored && run->query.scores_known)
                expect(fabs(run->scores[doc] - wanted) <= 2e-6 * wanted, run, doc);
            if (wanted >= 0 && is_constant)
                expect(run->scores[doc] == constant, run, doc);
            matches += wanted >= 0;
        }
        if (weight_count(run->weight, segment, &counted))
            expect(counted == matches, run, segment->base);
    }
}

/* The best scores so far, descending. */
typedef struct Top {
    float scores[TOP_MAX];
    uint32_t size;
} Top;

static void top_offer(Top *top, float score)
{
    uint32_t at = top->size - 1;
    if (score <= top->scores[at])
        return;
    for (; at > 0 && top->scores[at - 1] < score; at--)
        top->scores[at] = top->scores[at - 1];
    top->scores[at] = score;
}

/* All that passes the floor must be found, with exactly the score that a full run gives it. */
static void check_window(Run *run, const ViewSegment *segment, uint32_t window,
                         const WindowBits *docs, const float *scores, Top *top)
{
    float floor = top->scores[top->size - 1];
    for (uint32_t offset = 0; offset < view_window_docs(segment, window); offset++) {
        uint32_t doc = segment->base + window_base(window) + offset;
        if (!window_has(docs, offset)) {
            expect(run->scores[doc] <= floor, run, doc);
            continue;
        }
        expect(scores[offset] == run->scores[doc], run, doc);
        top_offer(top, scores[offset]);
    }
}

/* As a search does: in stretches, some left out, and pruning only once it has counted enough. */
static void check_pruned_segment(Run *run, const ViewSegment *segment, Top *top)
{
    Error err;
    Matcher *matcher = weight_matcher(run->weight, segment, run->shard->context.arena, &err);
    assert_ok(matcher, err);
    uint32_t windows = window_count(segment->doc_count), counted = rng_below(run->rng, 3);
    for (uint32_t window = 0, end = 0; window < windows; window++) {
        if (rng_below(run->rng, 10) == 0)
            continue;
        end = window < end ? end : window + 1 + rng_below(run->rng, windows);
        float floor = top->scores[top->size - 1], scores[WINDOW_DOCS];
        uint32_t next = window < counted ? matcher_next_window(matcher, window)
                                         : matcher_next_window_above(matcher, window, end, floor);
        WindowBits docs = {0};
        bool counting = window < counted;
        for (; window < MIN(MIN(next, end), windows); window++)
            check_window(run, segment, window, &docs, scores, top);
        if (window != next) {
            window--;
            continue;
        }
        view_live_window(segment, window, &docs);
        if (counting) {
            matcher_match(matcher, window, &docs);
            matcher_score_above(matcher, window, floor, &docs, scores);
        } else {
            matcher_match_above(matcher, window, floor, &docs, scores);
        }
        check_window(run, segment, window, &docs, scores, top);
    }
}

static void check_pruned(Run *run, uint32_t size)
{
    Top top = {.size = size};
    for (uint32_t i = 0; i < size; i++)
        top.scores[i] = NO_FLOOR;
    /* The second pass meets the best documents with a floor that is already high. */
    for (int pass = 0; pass < 2; pass++)
        VEC_FOR_EACH(segment, run->shard->view)
            check_pruned_segment(run, segment, &top);
}

static void random_queries_agree_with_the_model(UNUSED void **state)
{
    int64_t rounds = DEFAULT_ROUNDS;
    if (getenv("TRAWL_QUERY_ROUNDS"))
        assert_true(str_to_int64(str_from(getenv("TRAWL_QUERY_ROUNDS")), &rounds));
    Rng rng = {7};
    Run run = {.rng = &rng};
    QueryModel *model = query_model_create(&rng, &run.shard);
    run.scores = memory_array(float, run.shard->doc_count);
    for (int64_t round = 0; round < rounds; round++) {
        numbers_vary_simd((unsigned)round);
        run.query = query_model_next(model, &rng);
        check_everything(&run, false);
        check_everything(&run, true);
        check_pruned(&run, 3);
        check_pruned(&run, 1 + rng_below(&rng, TOP_MAX));
    }
    free(run.scores);
    query_model_free(model);
    test_shard_free(run.shard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_queries_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
