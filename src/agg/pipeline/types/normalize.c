/* `normalize`: each bucket's value against those of all. */
#include "agg/pipeline/pipeline.h"
#include <math.h>

typedef enum NormalizeMethod { TO_ONE, TO_HUNDRED, OF_SUM, MEAN, Z_SCORE, SOFTMAX } NormalizeMethod;

typedef struct NormalizePipeline {
    Pipeline base;
    int method;
} NormalizePipeline;

static bool normalize_parse(Agg *agg, UNUSED Arena *arena, const Json *member, Error *err)
{
    static const char *const names[] = {
        "rescale_0_1", "rescale_0_100", "percent_of_sum", "mean", "z-score", "softmax", NULL};
    if (!json_key_is(member, "method"))
        return agg_option_unknown("normalize", member, err);
    return json_read_choice(member, names, &((NormalizePipeline *)agg)->method, err) ||
           error_invalid_request(err, "invalid method [%.*s]", STR_ARG(member->text));
}

static bool normalize_prepare(Pipeline *pipeline, UNUSED Arena *arena, Error *err)
{
    return json_get(pipeline->body, "method") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [method]");
}

typedef struct Spread {
    double min, max, sum, mean, deviation;
    double powers; /* Of e, each relative to the maximum so that none overflows. */
} Spread;

static Spread spread_of(const PathValue *values, size_t len)
{
    Spread spread = {.min = INFINITY, .max = -INFINITY};
    double count = 0, squares = 0;
    for (size_t i = 0; i < len; i++) {
        if (isnan(values[i].number))
            continue;
        spread.min = fmin(spread.min, values[i].number);
        spread.max = fmax(spread.max, values[i].number);
        spread.sum += values[i].number;
        count++;
    }
    spread.mean = spread.sum / count;
    for (size_t i = 0; i < len; i++) {
        if (isnan(values[i].number))
            continue;
        squares += (values[i].number - spread.mean) * (values[i].number - spread.mean);
        spread.powers += exp(values[i].number - spread.max);
    }
    spread.deviation = sqrt(squares / count);
    return spread;
}

static double normalize(NormalizeMethod method, const Spread *spread, double value)
{
    switch (method) {
    case TO_ONE:
        return (value - spread->min) / (spread->max - spread->min);
    case TO_HUNDRED:
        return 100 * (value - spread->min) / (spread->max - spread->min);
    case OF_SUM:
        return value / spread->sum;
    case MEAN:
        return (value - spread->mean) / (spread->max - spread->min);
    case Z_SCORE:
        return (value - spread->mean) / spread->deviation;
    default:
        return exp(value - spread->max) / spread->powers;
    }
}

static bool normalize_run(const PipelineRun *run, Error *err)
{
    NormalizeMethod method = (NormalizeMethod)((const NormalizePipeline *)run->pipeline)->method;
    const PathValue *values = pipeline_read_all(run, GAP_SKIP, err);
    if (!values)
        return false;
    Spread spread = spread_of(values, run->shown->buckets.len);
    for (size_t i = 0; i < run->shown->buckets.len; i++) {
        double value = normalize(method, &spread, values[i].number);
        pipeline_put(run, i, &value, sizeof value);
    }
    return true;
}

const PipelineType normalize_pipeline_type = {{.name = "normalize",
                                               .agg_size = sizeof(NormalizePipeline),
                                               .parse = normalize_parse,
                                               SIMPLE_VALUE_STAGES},
                                              .place = INSIDE_BUCKETS,
                                              .options = TAKES_PATH | TAKES_FORMAT,
                                              .prepare = normalize_prepare,
                                              .run = normalize_run};
