/* `histogram`: values with their counts. Columns hold its summary; the rest is in the source. */
#include "codec/sketch/sum.h"
#include "mapping/preaggregated.h"
#include "mapping/types/type.h"

static bool refuse(const Field *field, const char *problem, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "error parsing field [%.*s], %s",
                     STR_ARG(field->path), problem);
}

static bool is_list(const Json *json)
{
    return json && json->type == JSON_ARRAY && json->span == json->len + 1;
}

static bool histogram_index(const Field *field, const Json *json, ValueSink *sink, Error *err)
{
    const Json *values = json_get(json, "values"), *counts = json_get(json, "counts");
    if (!is_list(values) || !is_list(counts) || json->len != 2 || values->len != counts->len)
        return refuse(field, "expected the arrays [values] and [counts], of the same length", err);
    double min = INFINITY, max = -INFINITY, previous = -INFINITY, total = 0;
    CompensatedSum sum = {0};
    for (uint32_t i = 1; i <= values->len; i++) {
        double value = values[i].type == JSON_INT    ? (double)values[i].integer
                       : values[i].type == JSON_REAL ? values[i].real
                                                     : NAN;
        if (!isfinite(value) || value < previous)
            return refuse(field, "[values] must be finite numbers in increasing order", err);
        if (counts[i].type != JSON_INT || counts[i].integer < 0)
            return refuse(field, "[counts] must be integers that are not negative", err);
        previous = value;
        if (counts[i].integer == 0)
            continue;
        min = fmin(min, value);
        max = value;
        total += (double)counts[i].integer;
        sum_add(&sum, value * (double)counts[i].integer);
    }
    if (total > INT32_MAX || !isfinite(sum_total(sum)))
        return refuse(field, "its counts must add up to at most 2147483647, and its sum be finite",
                      err);
    return total == 0 ||
           submetrics_put(field, (double[]){min, max, sum_total(sum), total}, sink, err);
}

static bool histogram_key_range(const Field *field, const RangeSpec *spec UNUSED,
                                Arena *arena UNUSED, KeyRange *range UNUSED, Error *err)
{
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "[histogram] field do not support searching, use dedicated aggregations instead: [%.*s]",
        STR_ARG(field->path));
}

static const Param *const params[] = {&param_ignore_malformed, &param_meta, NULL};

const FieldType histogram_field_type = {
    .name = "histogram",
    .prototype = {.schema = {.column = COLUMN_DOUBLE},
                  .format = {.kind = VALUE_DOUBLE},
                  .doc_values = true,
                  .submetrics = (1U << SUBMETRIC_KINDS) - 1,
                  .default_submetric = 1U << SUBMETRIC_MAX},
    .params = params,
    .index = histogram_index,
    .key_range = histogram_key_range,
    PREAGGREGATED_STAGES,
};
