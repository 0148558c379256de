/* Reduces a time series to one point for each series and interval, in a new index. */
#pragma once
#include "base/task.h"
#include "node/index/index.h"

typedef enum SamplingMethod { SAMPLING_AGGREGATE, SAMPLING_LAST_VALUE } SamplingMethod;

typedef struct Downsample {
    Str source, target;
    Str interval; /* Such as `1h`. */
    SamplingMethod method;
} Downsample;

/* Reads `fixed_interval` and `sampling_method` from a request's body. */
bool downsample_parse(const Json *body, Downsample *downsample, Error *err);
/* The source must refuse writes, and so does the target. It appears only once it is complete and
 * durable. The result is held by the task's arena. */
const IndexMeta *node_downsample(Node *node, const Downsample *downsample, Task *task, Error *err);
