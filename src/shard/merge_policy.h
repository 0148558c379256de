/* Chooses what to merge. Only neighbours merge, so documents stay in the order they came in.
 *
 * A run of segments merges when the result is several times the largest of them. A document is so
 * rewritten once for each such step in the shard's growth, and each step leaves a few segments. */
#pragma once
#include "base/compiler.h"

#define MERGED_BYTES_MAX ((uint64_t)5 << 30)

typedef struct MergeCandidate {
    uint64_t bytes;
    uint32_t doc_count;
    uint32_t live_count;
    bool busy;                   /* In another merge. */
    uint64_t quick_source_bytes; /* Those that a dense merge would compress again. */
} MergeCandidate;

typedef struct MergeRun {
    size_t first;
    size_t count;   /* 0 when nothing is worth merging. */
    uint64_t bytes; /* An estimate of the result. */
} MergeRun;

/* The best run of at most `max_bytes`. Only a segment that merges alone, to lose its deleted
 * documents, may exceed `joined_bytes_max`. A `quiet` shard takes no writes, and so can afford
 * merges that gain less. */
MergeRun merge_policy_pick(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                           uint64_t joined_bytes_max, bool quiet);
/* For a quiet shard: neighbours with at least `least_source_bytes` that are not yet dense. Since
 * each of them must be rewritten for that, they may as well be joined. */
MergeRun merge_policy_pick_dense(const MergeCandidate *segments, size_t count, uint64_t max_bytes,
                                 uint64_t least_source_bytes);
/* Cuts the segments into at most `max_runs` runs, leaving the large ones alone as far as it can.
 * `runs` has room for `count`. Returns their number. */
size_t merge_policy_partition(const MergeCandidate *segments, size_t count, size_t max_runs,
                              MergeRun *runs);
