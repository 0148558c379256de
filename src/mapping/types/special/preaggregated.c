#include "mapping/preaggregated.h"
#include "mapping/types/type.h"
#include "mapping/values/numeral.h"
#include <math.h>

const Setting setting_downsample_interval = {.name = "index.downsample.interval",
                                             .flags = SETTING_PRIVATE};
const Setting setting_downsample_method = {
    .name = "index.downsample.sampling_method", .fallback = "aggregate", .flags = SETTING_PRIVATE};

const char *const submetric_names[] = {"min", "max", "sum", "value_count", NULL};

bool field_is_preaggregated(const Field *field)
{
    return field->submetrics != 0;
}

const Field *field_submetric(const Field *field, Submetric submetric)
{
    if (!(field->submetrics >> submetric & 1))
        return NULL;
    return field->default_submetric == 1U << submetric ? field : &field->parts[submetric];
}

unsigned submetrics_needed(const char *aggregation)
{
    unsigned min = 1U << SUBMETRIC_MIN, max = 1U << SUBMETRIC_MAX, sum = 1U << SUBMETRIC_SUM;
    unsigned count = 1U << SUBMETRIC_COUNT;
    const struct {
        const char *name;
        unsigned needs;
    } types[] = {{"min", min},         {"max", max},           {"sum", sum},
                 {"avg", sum | count}, {"value_count", count}, {"stats", min | max | sum | count}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(aggregation, types[i].name) == 0)
            return types[i].needs;
    }
    return 0;
}

bool field_check_submetrics(const Field *field, const char *aggregation, Error *err)
{
    unsigned needs = submetrics_needed(aggregation), lacking = needs & ~field->submetrics;
    if (!needs)
        return error_set(
            err, field->type == &histogram_field_type ? ERR_ILLEGAL_ARGUMENT : ERR_DOWNSAMPLED,
            "Field [%.*s] of type [%s] is not supported for aggregation [%s]", STR_ARG(field->path),
            field->type->name, aggregation);
    return !lacking ||
           error_set(err, ERR_DOWNSAMPLED,
                     "Field [%.*s] lacks the metric [%s], which aggregation [%s] needs",
                     STR_ARG(field->path), submetric_names[__builtin_ctz(lacking)], aggregation);
}

void submetrics_write(const double values[SUBMETRIC_KINDS], JsonWriter *out)
{
    for (Submetric kind = 0; kind < SUBMETRIC_COUNT; kind++) {
        if (!isnan(values[kind]))
            json_put_double(out, submetric_names[kind], values[kind]);
    }
    if (!isnan(values[SUBMETRIC_COUNT]))
        json_put_int(out, submetric_names[SUBMETRIC_COUNT], (int64_t)values[SUBMETRIC_COUNT]);
}

/* Its bit, or 0. */
static unsigned find_submetric(Str name)
{
    for (unsigned kind = 0; kind < SUBMETRIC_KINDS; kind++) {
        if (str_is(name, submetric_names[kind]))
            return 1U << kind;
    }
    return 0;
}

static bool add_submetric(Str name, unsigned *set, Error *err)
{
    *set |= find_submetric(name);
    return find_submetric(name) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Metric [%.*s] is not supported.", STR_ARG(name));
}

static bool apply_metrics(Field *field, const Json *value, Arena *arena, Error *err)
{
    StrList names = {0};
    if (value->type != JSON_NULL && !json_read_strings(value, arena, &names, err))
        return false;
    VEC_FOR_EACH(name, &names) {
        if (!add_submetric(*name, &field->submetrics, err))
            return false;
    }
    return true;
}

static bool apply_default(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return value->type == JSON_NULL || add_submetric(value->text, &field->default_submetric, err);
}

static bool preaggregated_finish(Field *field, Error *err)
{
    unsigned all = field->submetrics, largest = 1U << SUBMETRIC_MAX;
    if (!all)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Property [metrics] is required for field [%.*s].", STR_ARG(field->path));
    if (field->metric == METRIC_COUNTER)
        return error_set(err, ERR_MAPPER_PARSING,
                         "Unknown value [counter] for field [time_series_metric] - accepted values "
                         "are [gauge]");
    if (!field->default_submetric)
        field->default_submetric = all & largest ? largest : all & -all;
    return field->default_submetric & all ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Default metric [%s] is not defined in the metrics of field [%.*s].",
                     submetric_names[__builtin_ctz(field->default_submetric)],
                     STR_ARG(field->path));
}

bool submetrics_put(const Field *field, const double values[SUBMETRIC_KINDS], ValueSink *sink,
                    Error *err)
{
    if ((*value_sink_position(sink, field))++ > 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [%s] does not support indexing "
                         "multiple values for the same field in the same document",
                         STR_ARG(field->path), field->type->name);
    for (Submetric kind = 0; kind < SUBMETRIC_KINDS; kind++) {
        const Field *part = field_submetric(field, kind);
        if (part && !value_sink_put(sink, part, STR_NONE, key_from_double(values[kind]), err))
            return false;
    }
    return true;
}

static bool read_submetric(const Field *field, const Json *member, double *values, Error *err)
{
    unsigned bit = find_submetric(member->key) & field->submetrics;
    if (!bit)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Aggregate metric [%.*s] does not exist in the mapping of field [%.*s]",
                         STR_ARG(member->key), STR_ARG(field->path));
    double *value = &values[__builtin_ctz(bit)];
    if ((member->type != JSON_INT && member->type != JSON_REAL) ||
        !numeral_read_real(member, false, value, err) || !isfinite(*value))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Aggregate metric [%.*s] of field [%.*s] must be a finite number",
                         STR_ARG(member->key), STR_ARG(field->path));
    return bit != 1U << SUBMETRIC_COUNT ||
           (*value >= 0 && *value <= INT32_MAX && *value == trunc(*value)) ||
           error_set(
               err, ERR_ILLEGAL_ARGUMENT,
               "Aggregate metric [value_count] of field [%.*s] must be an integer that is not "
               "a negative number",
               STR_ARG(field->path));
}

static bool preaggregated_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    double values[SUBMETRIC_KINDS] = {0};
    if (value->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [aggregate_metric_double] takes one object",
                         STR_ARG(field->path));
    JSON_FOR_EACH(member, value) {
        if (!read_submetric(field, member, values, err))
            return false;
    }
    if (value->len != (uint32_t)__builtin_popcount(field->submetrics))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Aggregate metric field [%.*s] must contain all metrics %.*s",
                         STR_ARG(field->path), STR_ARG(field_param(field, "metrics")));
    return submetrics_put(field, values, sink, err);
}

bool preaggregated_takes_whole(const Json *container UNUSED)
{
    return true;
}

static bool preaggregated_key_range(const Field *field, const RangeSpec *spec, Arena *arena,
                                    KeyRange *range, Error *err)
{
    return double_field_type.key_range(field, spec, arena, range, err);
}

size_t preaggregated_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch,
                           JsonWriter *out)
{
    ValueSink sink;
    Error ignored;
    value_sink_begin(&sink, scratch, SUBMETRIC_KINDS, fetch->field->position_slot + 1);
    if (!fetch->field->type->index(fetch->field, value, &sink, &ignored))
        return 0;
    json_value(out, value);
    return 1;
}

static const Param metrics = {"metrics", PARAM_ANY, "null", .apply = apply_metrics};
static const Param default_metric = {"default_metric", PARAM_SCALAR, "null",
                                     .apply = apply_default};
static const Param *const params[] = {&metrics,    &default_metric, &param_ignore_malformed,
                                      &param_meta, &param_metric,   NULL};

const FieldType aggregate_metric_field_type = {
    .name = "aggregate_metric_double",
    .prototype = {.schema = {.column = COLUMN_DOUBLE},
                  .format = {.kind = VALUE_DOUBLE},
                  .indexed = true,
                  .doc_values = true},
    .params = params,
    .finish = preaggregated_finish,
    .index = preaggregated_index,
    .key_range = preaggregated_key_range,
    PREAGGREGATED_STAGES,
};
