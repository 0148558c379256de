/* The strategies that only a large segment chooses: value indexes, and unions built in stages. */
#include "base/memory.h"
#include "support/test.h"
#include "support/test_shard.h"
#include <stdio.h>

enum { DOCS = 260000, WORDS = 200, NUMBERS = 50000 };

static uint32_t word_of(uint32_t doc)
{
    return (uint32_t)(hash_mix(doc) % WORDS);
}

static uint32_t number_of(uint32_t doc)
{
    return (uint32_t)(hash_mix(doc + DOCS) % NUMBERS);
}

static int set_up(void **state)
{
    TestShard *shard = *state =
        test_shard_create("{\"properties\":{\"t\":{\"type\":\"text\"},\"n\":{\"type\":\"long\"}}}");
    for (uint32_t doc = 0; doc < DOCS; doc++) {
        char source[64];
        snprintf(source, sizeof source, "{\"t\":\"%c%u\",\"n\":%u}", word_of(doc) ? 'p' : 'q',
                 word_of(doc), number_of(doc));
        test_shard_add(shard, str_from(source));
    }
    assert_non_null(segment_field(test_shard_refresh(shard, true)->segment, STR("n"))->terms);
    return 0;
}

static int tear_down(void **state)
{
    test_shard_free(*state);
    return 0;
}

static void a_union_is_complete_wherever_it_is_entered(void **state)
{
    TestShard *shard = *state;
    Error err;
    const Weight *weight = test_shard_bind(shard, STR("{\"prefix\":{\"t\":\"p\"}}"), true, &err);
    assert_ok(weight, err);
    const ViewSegment *segment = shard->view->items;
    for (uint32_t first = 0; first < window_count(DOCS); first += 120) {
        Matcher *matcher = weight_matcher(weight, segment, shard->context.arena, &err);
        for (uint32_t window = first; window < window_count(DOCS); window++) {
            WindowBits docs;
            view_live_window(segment, window, &docs);
            matcher_match(matcher, window, &docs);
            for (uint32_t offset = 0; offset < view_window_docs(segment, window); offset++)
                assert_int_equal(window_has(&docs, offset),
                                 word_of(window_base(window) + offset) > 0);
        }
    }
}

static void ranges_and_sets_of_any_size_agree_with_the_values(void **state)
{
    TestShard *shard = *state;
    float *scores = memory_array(float, DOCS);
    for (uint32_t size = 1; size < NUMBERS; size *= 7) {
        for (uint32_t stride = 1; stride <= 2; stride++) {
            Buf query = {0};
            buf_format(&query, "{\"terms\":{\"n\":[-1");
            for (uint32_t i = 0; i < size; i++)
                buf_format(&query, ",%u", 100 + i * stride);
            buf_format(&query, "]}}");
            Error err;
            const Weight *weight = test_shard_bind(shard, buf_str(&query), true, &err);
            assert_ok(weight, err);
            test_shard_score_all(shard, weight, true, scores);
            uint32_t matches = 0, counted;
            for (uint32_t doc = 0; doc < DOCS; doc++) {
                uint32_t past = number_of(doc) - 100;
                assert_int_equal(scores[doc] == 1, past < size * stride && past % stride == 0);
                matches += scores[doc] == 1;
            }
            if (weight_count(weight, shard->view->items, &counted))
                assert_int_equal(counted, matches);
            buf_free(&query);
        }
    }
    free(scores);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_union_is_complete_wherever_it_is_entered),
        cmocka_unit_test(ranges_and_sets_of_any_size_agree_with_the_values),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
