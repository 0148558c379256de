#include "shard/merge_policy.h"
#include "support/test.h"
#include <math.h>

enum { DOC_BYTES = 100, SEGMENTS_MAX = 512 };

typedef struct Simulation {
    MergeCandidate segments[SEGMENTS_MAX];
    size_t count, most;
    double added_docs, merged_docs;
} Simulation;

static MergeCandidate segment_of(uint32_t docs)
{
    return (MergeCandidate){(uint64_t)docs * DOC_BYTES, docs, docs, false,
                            (uint64_t)docs * DOC_BYTES / 2};
}

static void settle(Simulation *shard, bool quiet)
{
    MergeRun run;
    while ((run = merge_policy_pick(shard->segments, shard->count, MERGED_BYTES_MAX,
                                    MERGED_BYTES_MAX, quiet))
               .count) {
        MergeCandidate *first = &shard->segments[run.first];
        uint32_t docs = 0;
        for (size_t i = 0; i < run.count; i++)
            docs += first[i].live_count;
        *first = segment_of(docs);
        assert_true(first->bytes <= MERGED_BYTES_MAX);
        memmove(first + 1, first + run.count,
                (shard->count - run.first - run.count) * sizeof *first);
        shard->count -= run.count - 1;
        shard->merged_docs += docs;
    }
    shard->most = MAX(shard->most, shard->count);
}

static void add(Simulation *shard, uint32_t docs)
{
    assert_true(shard->count < SEGMENTS_MAX);
    shard->segments[shard->count++] = segment_of(docs);
    shard->added_docs += docs;
    settle(shard, false);
}

static void a_refresh_per_write_leaves_few_segments(void **state UNUSED)
{
    Simulation shard = {0};
    for (int i = 0; i < 50000; i++)
        add(&shard, 1);
    assert_in_range(shard.most, 4, 25);
    assert_true(shard.merged_docs / shard.added_docs <= log(50000) / log(4));
}

static void a_bulk_load_is_rarely_rewritten(void **state UNUSED)
{
    Simulation shard = {0};
    Rng rng = {1};
    for (int i = 0; i < 300; i++)
        add(&shard, 50000 + rng_below(&rng, 100000));
    assert_in_range(shard.most, 8, 32);
    assert_true(shard.merged_docs / shard.added_docs <= log(300) / log(8));
    settle(&shard, true);
    assert_in_range(shard.count, 1, 6);
}

static void uneven_sizes_do_not_pile_up(void **state UNUSED)
{
    Simulation ruler = {0}, random = {0};
    Rng rng = {2};
    for (uint32_t i = 1; i < 4000; i++) {
        add(&ruler, (i & -i) * (i & -i));
        add(&random, 1U << rng_below(&rng, 17));
    }
    assert_in_range(ruler.most, 4, 40);
    assert_in_range(random.most, 4, 40);
}

static void segments_stop_growing_at_the_limit(void **state UNUSED)
{
    Simulation shard = {0};
    for (int i = 0; i < 500; i++)
        add(&shard, 2000000);
    assert_in_range(shard.count, 19, 60);
}

static void reclaims_deletions_and_passes_over_busy_segments(void **state UNUSED)
{
    MergeCandidate segments[] = {segment_of(100000), segment_of(10), segment_of(10), segment_of(10),
                                 segment_of(10)};
    MergeRun run = merge_policy_pick(segments, 5, MERGED_BYTES_MAX, MERGED_BYTES_MAX, false);
    assert_true(run.first == 1 && run.count == 4);
    segments[2].busy = true;
    segments[0].live_count = 80000;
    assert_int_equal(
        merge_policy_pick(segments, 5, MERGED_BYTES_MAX, MERGED_BYTES_MAX, false).count, 0);
    assert_int_equal(merge_policy_pick(segments, 1, MERGED_BYTES_MAX, MERGED_BYTES_MAX, true).count,
                     1);
    segments[0].live_count = 60000;
    run = merge_policy_pick(segments, 5, MERGED_BYTES_MAX, MERGED_BYTES_MAX, false);
    assert_true(run.first == 0 && run.count == 1);
    assert_int_equal(merge_policy_pick(segments, 5, 1000, MERGED_BYTES_MAX, false).count, 0);
}

static void a_forced_merge_spares_the_large_segments(void **state UNUSED)
{
    MergeCandidate segments[] = {segment_of(9000), segment_of(5), segment_of(7),
                                 segment_of(8000), segment_of(3), segment_of(2)};
    MergeRun runs[COUNT_OF(segments)];
    assert_int_equal(merge_policy_partition(segments, 6, 4, runs), 4);
    assert_true(runs[0].count == 1 && runs[1].count == 2 && runs[2].count == 1);
    assert_true(runs[3].first == 4 && runs[3].count == 2);
    assert_int_equal(merge_policy_partition(segments, 6, 1, runs), 1);
    assert_int_equal(runs[0].count, 6);
}

static void neighbours_that_are_not_dense_are_rewritten_together(void **state UNUSED)
{
    MergeCandidate segments[] = {segment_of(10), segment_of(900), segment_of(60),
                                 segment_of(30), segment_of(20),  segment_of(20)};
    segments[1].quick_source_bytes = 0;
    MergeRun run = merge_policy_pick_dense(segments, 6, MERGED_BYTES_MAX, 5000);
    assert_true(run.first == 2 && run.count == 4 && run.bytes == 13000);
    assert_int_equal(merge_policy_pick_dense(segments, 6, 11000, 5000).count, 3);
    assert_int_equal(merge_policy_pick_dense(segments, 6, 9000, 5000).count, 0);
    segments[4].busy = true;
    assert_int_equal(merge_policy_pick_dense(segments, 6, MERGED_BYTES_MAX, 5000).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refresh_per_write_leaves_few_segments),
        cmocka_unit_test(a_bulk_load_is_rarely_rewritten),
        cmocka_unit_test(uneven_sizes_do_not_pile_up),
        cmocka_unit_test(segments_stop_growing_at_the_limit),
        cmocka_unit_test(reclaims_deletions_and_passes_over_busy_segments),
        cmocka_unit_test(neighbours_that_are_not_dense_are_rewritten_together),
        cmocka_unit_test(a_forced_merge_spares_the_large_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
