/* The bound on several terms together, where it is tight: each window repeats a few documents. */
#include "base/memory.h"
#include "support/test.h"
#include "support/test_shard.h"

enum { WINDOWS = 40, KINDS = 3, WORDS = 4, FILLERS_MAX = 12 };

static void append_text(Buf *out, Rng *rng)
{
    for (int word = 0; word < WORDS; word++)
        for (uint32_t times = rng_below(rng, 4); times > 0; times--)
            buf_format(out, "%c ", 'a' + word);
    for (uint32_t times = rng_below(rng, FILLERS_MAX); times > 0; times--)
        buf_format(out, "z ");
}

static int set_up(void **state)
{
    TestShard *shard = *state =
        test_shard_create("{\"properties\":{\"t\":{\"type\":\"text\"},\"u\":{\"type\":\"text\"}}}");
    for (uint32_t doc = 0; doc < WINDOWS * WINDOW_DOCS; doc++) {
        Rng rng = {hash_mix(window_of(doc) * KINDS + doc % KINDS)};
        Buf source = {0};
        buf_format(&source, "{\"t\":\"");
        append_text(&source, &rng);
        buf_format(&source, "\",\"u\":\"");
        append_text(&source, &rng);
        buf_format(&source, "\"}");
        test_shard_add(shard, buf_str(&source));
        buf_free(&source);
    }
    test_shard_refresh(shard, false);
    return 0;
}

static int tear_down(void **state)
{
    test_shard_free(*state);
    return 0;
}

/* Returns the number of windows whose best score all but meets their bound. */
static uint32_t check_bounds(TestShard *shard, const char *occur, const char *fields, int boost)
{
    Error err;
    Buf query = {0};
    buf_format(&query, "{\"bool\":{\"%s\":[", occur);
    for (int i = 0; fields[i]; i++)
        buf_format(&query, "%s{\"term\":{\"%c\":{\"value\":\"%c\",\"boost\":%d}}}", i ? "," : "",
                   fields[i], 'a' + i, i ? 1 : boost);
    buf_format(&query, "]}}");
    const Weight *weight = test_shard_bind(shard, buf_str(&query), true, &err);
    assert_ok(weight, err);
    float *scores = memory_array(float, shard->doc_count);
    test_shard_score_all(shard, weight, true, scores);

    uint32_t tight = 0;
    Matcher *matcher = weight_matcher(weight, shard->view->items, shard->context.arena, &err);
    for (uint32_t window = 0, last; (window = matcher_next_window(matcher, window)) < WINDOWS;
         window++) {
        float bound = matcher_max_score(matcher, window, &last), best = 0;
        for (uint32_t doc = window_base(window); window_of(doc) <= MIN(last, WINDOWS - 1U); doc++)
            best = MAX(best, scores[doc]);
        assert_true(best <= bound);
        tight += best > 0.999f * bound;
    }
    free(scores);
    buf_free(&query);
    return tight;
}

static void no_score_is_above_the_bound_and_many_meet_it(void **state)
{
    static const char *const occurs[] = {"should", "must"};
    for (size_t i = 0; i < COUNT_OF(occurs); i++) {
        uint32_t tight = 0;
        for (const char *fields = "tttt"; fields[1]; fields++)
            tight += check_bounds(*state, occurs[i], fields, 1) +
                     check_bounds(*state, occurs[i], fields, 30);
        assert_true(tight > WINDOWS);
    }
}

static void terms_of_different_fields_share_no_length(void **state)
{
    check_bounds(*state, "should", "tu", 1);
    check_bounds(*state, "must", "tut", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_score_is_above_the_bound_and_many_meet_it),
        cmocka_unit_test(terms_of_different_fields_share_no_length),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
