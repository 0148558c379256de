/* Exact scores, phrase frequencies and minimum_should_match. */
#include "query/field/min_match.h"
#include "support/test.h"
#include "support/test_shard.h"

static const char *const TEXT_MAPPING = "{\"properties\":{\"t\":{\"type\":\"text\"}}}";

static void score(TestShard *shard, const char *query, float *scores)
{
    Error err;
    const Weight *weight = test_shard_bind(shard, str_from(query), true, &err);
    assert_ok(weight, err);
    test_shard_score_all(shard, weight, true, scores);
}

static void add_text(TestShard *shard, const char *first, int length)
{
    Buf source = {0};
    buf_format(&source, "{\"t\":\"%s", first);
    for (int i = 1; i < length; i++)
        buf_format(&source, " x");
    buf_format(&source, "\"}");
    test_shard_add(shard, buf_str(&source));
    buf_free(&source);
}

static void term_scores_are_elasticsearchs_to_the_bit(UNUSED void **state)
{
    static const int lengths[] = {1, 40, 41, 100, 1000};
    static const float expected[] = {0.40669483f, 0.3579331f,   0.3579331f,
                                     0.30536187f, 0.091727495f, NO_FLOOR};
    TestShard *shard = test_shard_create(TEXT_MAPPING);
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        add_text(shard, "w", lengths[i]);
    test_shard_refresh(shard, false);
    /* A deleted document in another segment still counts in the statistics. */
    add_text(shard, "x", 3);
    test_shard_delete(shard, test_shard_refresh(shard, false), 0);
    float scores[COUNT_OF(expected)];
    score(shard, "{\"match\":{\"t\":\"W\"}}", scores);
    assert_memory_equal(scores, expected, sizeof expected);
    test_shard_free(shard);
}

/* With one document, its length is the average and every word has the same idf. */
static double phrase_freq(const char *text, const char *phrase, int words, int slop)
{
    TestShard *shard = test_shard_create(TEXT_MAPPING);
    add_text(shard, text, 1);
    test_shard_refresh(shard, false);
    Str query =
        arena_format(shard->task.arena, "{\"match_phrase\":{\"t\":{\"query\":\"%s\",\"slop\":%d}}}",
                     phrase, slop);
    float found;
    score(shard, query.ptr, &found);
    test_shard_free(shard);
    double weight = 2.2 * words * 0.2876820724517809;
    return found < 0 ? 0 : 1.2 * found / (weight - found);
}

static void a_sloppy_occurrence_counts_less_the_more_moves_it_needs(UNUSED void **state)
{
    static const struct {
        const char *text, *phrase;
        int words, slop;
        double freq;
    } cases[] = {
        {"a b a b", "a b", 2, 0, 2},
        {"a a a", "a a", 2, 0, 2},
        {"a x b", "a b", 2, 0, 0},
        {"a x b", "a b", 2, 1, 1 / 2.0},
        {"b a", "a b", 2, 1, 0},
        {"b a", "a b", 2, 2, 1 / 3.0},
        {"a b x x x a x b", "a b", 2, 1, 1.5},
        {"a b a", "a b", 2, 2, 1 + 1 / 3.0},
        {"a x", "a a", 2, 5, 0},
        {"a x a", "a a", 2, 1, 1 / 2.0},
        {"a b x a", "a b a", 3, 1, 1 / 2.0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_float_equal(
            phrase_freq(cases[i].text, cases[i].phrase, cases[i].words, cases[i].slop),
            cases[i].freq, 1e-4);
}

static void minimum_should_match_takes_every_form(UNUSED void **state)
{
    static const struct {
        const char *spec;
        size_t optional;
        uint32_t required;
    } cases[] = {
        {"", 4, 0},
        {"3", 2, 3},
        {"-1", 4, 3},
        {"-9", 4, 0},
        {"75%", 5, 3},
        {"-25%", 5, 4},
        {"100%", 7, 7},
        {"3<90%", 3, 3},
        {"3<90%", 4, 3},
        {" 2 < -1 ", 3, 2},
        {"2<-25% 9<-3", 2, 2},
        {"2<-25% 9<-3", 9, 7},
        {"2<-25% 9<-3", 12, 9},
    };
    uint32_t required;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(min_match_resolve(str_from(cases[i].spec), cases[i].optional, &required));
        assert_int_equal(required, cases[i].required);
    }
    static const char *const malformed[] = {"x",  "1.5", "%",     "2<",
                                            "<2", "1 2", "2<1 3", "9999999999"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(min_match_resolve(str_from(malformed[i]), 1, &required));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(term_scores_are_elasticsearchs_to_the_bit),
        cmocka_unit_test(a_sloppy_occurrence_counts_less_the_more_moves_it_needs),
        cmocka_unit_test(minimum_should_match_takes_every_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
