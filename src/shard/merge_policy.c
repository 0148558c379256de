#include "shard/merge_policy.h"
#include <string.h>

enum {
    WIDTH_MAX = 32,
    /* A search pays for each segment, so small ones, which are cheap to merge, go sooner. */
    SMALL_DOCS = 16384,
    SMALL_GROWTH = 4,
    LARGE_GROWTH = 8,
    QUIET_GROWTH = 2,
    ANY_GROWTH = 1,
    /* Sizes can interleave so that no run grows enough. Beyond this many segments any will do. */
    CROWDED_SEGMENTS = 32,
    /* Sources under one part in this many are not worth rewriting the rest for. */
    DENSE_LEAST_SHARE = 8,
};

static const double BUSY_DELETED_SHARE = 0.33, QUIET_DELETED_SHARE = 0.12;

static uint64_t live_bytes(const MergeCandidate *segment)
{
    return (uint64_t)((double)segment->bytes * segment->live_count / segment->doc_count);
}

static double required_growth(uint64_t docs, uint64_t bytes)
{
    if (bytes > MERGED_BYTES_MAX / 2) /* It could not wait to grow much more. */
        return QUIET_GROWTH;
    return docs <= SMALL_DOCS ? SMALL_GROWTH : LARGE_GROWTH;
}

static MergeRun pick_growth(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                            double enough_growth)
{
    MergeRun best = {0};
    double best_growth = ANY_GROWTH;
    for (size_t first = 0; first < count; first++) {
        uint64_t docs = 0, bytes = 0;
        uint32_t largest = 1;
        for (size_t last = first; last < MIN(count, first + WIDTH_MAX); last++) {
            bytes += live_bytes(&segments[last]);
            if (segments[last].busy || bytes > max_bytes)
                break;
            docs += segments[last].live_count;
            largest = MAX(largest, segments[last].live_count);
            double growth = (double)docs / largest;
            if (growth > best_growth &&
                growth >= MIN(enough_growth, required_growth(docs, bytes))) {
                best_growth = growth;
                best = (MergeRun){first, last - first + 1, bytes};
            }
        }
    }
    return best;
}

static MergeRun pick_deletions(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                               double least_share)
{
    MergeRun best = {0};
    for (size_t i = 0; i < count; i++) {
        double share = 1 - (double)segments[i].live_count / segments[i].doc_count;
        uint64_t bytes = live_bytes(&segments[i]);
        /* A forced merge may have made a segment larger than any that the policy would. */
        bool fits = MIN(bytes, MERGED_BYTES_MAX) <= max_bytes;
        if (!segments[i].busy && fits && share > least_share) {
            least_share = share;
            best = (MergeRun){i, 1, bytes};
        }
    }
    return best;
}

MergeRun merge_policy_pick(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                           uint64_t joined_bytes_max, bool quiet)
{
    uint64_t joined = MIN(max_bytes, joined_bytes_max);
    MergeRun run = pick_growth(segments, count, joined, quiet ? QUIET_GROWTH : LARGE_GROWTH);
    size_t mergeable = 0;
    for (size_t i = 0; i < count; i++)
        mergeable += !segments[i].busy && live_bytes(&segments[i]) <= joined / 2;
    if (run.count == 0 && mergeable > CROWDED_SEGMENTS)
        run = pick_growth(segments, count, joined, ANY_GROWTH);
    if (run.count > 0)
        return run;
    return pick_deletions(segments, count, max_bytes,
                          quiet ? QUIET_DELETED_SHARE : BUSY_DELETED_SHARE);
}

MergeRun merge_policy_pick_dense(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                                 uint64_t least_source_bytes)
{
    for (size_t first = 0; first < count; first++) {
        MergeRun run = {.first = first};
        uint64_t source_bytes = 0;
        for (; first + run.count < count && run.count < WIDTH_MAX; run.count++) {
            const MergeCandidate *next = &segments[first + run.count];
            if (next->busy || !next->quick_source_bytes || run.bytes + live_bytes(next) > max_bytes)
                break;
            run.bytes += live_bytes(next);
            source_bytes += next->quick_source_bytes;
        }
        if (source_bytes >= MAX(least_source_bytes, run.bytes / DENSE_LEAST_SHARE))
            return run;
    }
    return (MergeRun){0};
}

size_t merge_policy_partition(const MergeCandidate *segments, size_t count, size_t max_runs,
                              MergeRun *runs)
{
    for (size_t i = 0; i < count; i++)
        runs[i] = (MergeRun){i, 1, live_bytes(&segments[i])};
    for (; count > MAX(max_runs, 1); count--) {
        size_t best = 0;
        for (size_t i = 1; i + 1 < count; i++)
            if (runs[i].bytes + runs[i + 1].bytes < runs[best].bytes + runs[best + 1].bytes)
                best = i;
        runs[best].count += runs[best + 1].count;
        runs[best].bytes += runs[best + 1].bytes;
        memmove(&runs[best + 1], &runs[best + 2], (count - best - 2) * sizeof *runs);
    }
    return count;
}
