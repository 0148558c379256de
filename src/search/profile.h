/* `profile`: what a search did on each shard. */
#pragma once
#include "base/vec.h"
#include "json/writer.h"

/* What was read, counted as the search goes. */
typedef struct WorkCount {
    uint64_t windows, docs;    /* That a matcher was asked about, */
    uint64_t matches;          /* and what it found there. */
    uint64_t series;           /* Runs whose matches were taken together. */
    uint64_t slices_by_series; /* That were aggregated by spans alone. */
} WorkCount;

static inline void work_count_add(WorkCount *sum, WorkCount more)
{
    *sum =
        (WorkCount){sum->windows + more.windows, sum->docs + more.docs, sum->matches + more.matches,
                    sum->series + more.series, sum->slices_by_series + more.slices_by_series};
}

/* One pass over a shard. */
typedef struct PassProfile {
    const char *query_type;
    Str query;
    const char *ranking, *counting, *aggregating;
    int64_t bind_nanos, run_nanos;
    uint64_t pieces, segments, segments_read, windows, docs, series;
    WorkCount read;
} PassProfile;

typedef struct ShardProfile {
    Str node, index;
    int shard;
    int64_t nanos;
    VEC(PassProfile) passes;
} ShardProfile;

typedef VEC(const ShardProfile *) ShardProfiles;

#define LOCAL_CLUSTER "(local)"

/* The member `shards` of `profile`. */
void profile_put(JsonWriter *out, const ShardProfiles *profiles);
