/* A shard's segments, as the statistics show them. */
#pragma once
#include "base/vec.h"
#include "shard/shard.h"

typedef struct SegmentSummary {
    DocCounts docs;
    int64_t bytes;
    bool committed; /* Its file is synced. */
    bool searchable;
} SegmentSummary;

/* Oldest first. */
typedef VEC(SegmentSummary) SegmentSummaries;

SegmentSummaries shard_list_segments(Shard *shard, Arena *arena);
