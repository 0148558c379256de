/* A `buckets_path`, resolved against the request's aggregations:
 *
 *   path = (name ["['" key "']"] separator)* end        separator = ">" | "."
 *   end  = "_count" | "_key" | "_bucket_count" | name [separator metric | "[" metric "]"] */
#pragma once
#include "agg/pipeline/shown.h"

typedef enum GapPolicy { GAP_SKIP, GAP_INSERT_ZEROS, GAP_KEEP_VALUES } GapPolicy;

typedef enum PathEnd {
    PATH_METRIC,
    PATH_COUNT,
    PATH_KEY,
    PATH_BUCKET_COUNT,
    PATH_BUCKETS, /* A bucket aggregation itself, which is no number. */
} PathEnd;

typedef struct PathStep {
    const Agg *agg;
    size_t slot;
    Str key; /* Its `ptr` is NULL unless one of many buckets is chosen. */
} PathStep;

typedef struct BucketsPath {
    Str text;
    Str name; /* Of a script's parameter. */
    VEC(PathStep) steps;
    PathEnd end;
    Str metric;
} BucketsPath;

/* Gives a scope to every bucket aggregation on the way. */
bool path_resolve(BucketsPath *path, PipelineScope *scope, Arena *arena, Error *err);
/* Refuses a metric that does not name one number. */
bool path_check_metric(const BucketsPath *path, Arena *arena, Error *err);
/* The first step that stands for many buckets, or steps.len. */
size_t path_first_spread(const BucketsPath *path);

/* Takes the steps from `from` up to `to`, each into one bucket. NULL if one of them is absent. */
const ShownBucket *path_descend(const BucketsPath *path, size_t from, size_t to,
                                const ShownBucket *bucket, Arena *arena);

typedef struct PathValue {
    double number;  /* NaN for a gap. */
    bool is_absent; /* A pipeline gave no result. The number is NaN under every policy. */
} PathValue;

/* Follows the path from step `from`, which is one of the bucket's children. */
bool path_read(const BucketsPath *path, size_t from, const ShownBucket *bucket, GapPolicy gaps,
               const AggRender *render, Arena *arena, PathValue *value, Error *err);

/* Elasticsearch's name for an aggregation's result, such as InternalFilter. */
Str path_result_class(const AggType *type, const AggShape *shape, Arena *arena);
