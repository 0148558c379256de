/* What a pipeline type implements. Of its AggType, `parse` reads one option that is not among the
 * shared ones, and `render`, `typed_name` and `metric` take the results that `run` leaves. */
#pragma once
#include "agg/pipeline/path.h"
#include "agg/reserve.h"
#include "base/map.h"
#include "script/script.h"

typedef enum PipelinePlace {
    BESIDE_BUCKETS,
    INSIDE_BUCKETS,
    INSIDE_HISTOGRAM,
    INSIDE_FULL_HISTOGRAM, /* One that leaves no empty bucket out. */
} PipelinePlace;

/* The shared options. */
typedef enum PipelineOptions {
    TAKES_PATH = 1,
    TAKES_NAMED_PATHS = 2,
    TAKES_GAP_POLICY = 4,
    TAKES_FORMAT = 8,
    TAKES_SCRIPT = 16,
    TAKES_WINDOW = 32,
    TAKES_SKETCHES = 64, /* Its path ends at a whole result, not at a number. */
    TAKES_USUAL = TAKES_PATH | TAKES_GAP_POLICY | TAKES_FORMAT,
} PipelineOptions;

typedef struct Pipeline {
    Agg base;
    const Json *body;
    size_t slot;
    VEC(BucketsPath) paths;
    GapPolicy gaps;
    AggShape shape;
    const Script *script;
    const Json *params;
    int window, shift;
    const Agg *shown_as; /* If set, its results are of this aggregation's type. */
    enum { UNORDERED, ORDERING, ORDERED } ordering;
} Pipeline;

/* The children and pipelines of an aggregation whose buckets pipelines read. */
struct PipelineScope {
    AggList children;
    VEC(Pipeline *) pipelines; /* As given. */
    VEC(Pipeline *) order;     /* Each after those that it reads. */
    StrMap names;              /* To a PathStep. */
};

/* One pipeline over the buckets of one rendering of its host. */
typedef struct PipelineRun {
    const Pipeline *pipeline;
    Shown *shown;
    AggRender *render; /* Results go in its arena. */
    Arena *scratch;
    Task *task;
} PipelineRun;

typedef struct PipelineType {
    AggType base;
    PipelinePlace place;
    unsigned options;
    /* Optional: once the options are read and the paths resolved. */
    bool (*prepare)(Pipeline *pipeline, Arena *arena, Error *err);
    bool (*run)(const PipelineRun *run, Error *err);
} PipelineType;

static inline const PipelineType *pipeline_type(const Pipeline *pipeline)
{
    return (const PipelineType *)pipeline->base.type;
}

/* The first path's value in each bucket. */
PathValue *pipeline_read_all(const PipelineRun *run, GapPolicy gaps, Error *err);
/* Copies `result`. */
void pipeline_put(const PipelineRun *run, size_t bucket, const void *result, size_t size);

/* The part of `count` values that the window of the one at `index` covers. */
typedef struct PipelineWindow {
    size_t start, end;
} PipelineWindow;
PipelineWindow pipeline_window(const Pipeline *pipeline, size_t index, size_t count);

/* For a result that is, or begins with, one double. */
bool simple_value_render(const Agg *agg, const void *result, AggRender *render, Error *err);
bool simple_value_metric(const Agg *agg, const void *result, Str key, double *value);
const char *simple_value_name(const AggShape *shape);

#define SIMPLE_VALUE_STAGES                                                               \
    .family = AGG_PIPELINE, .render = simple_value_render, .metric = simple_value_metric, \
    .typed_name = simple_value_name
