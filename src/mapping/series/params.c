/* The parameters that make a field a dimension or a metric. Any index takes them. */
#include "mapping/types/type.h"

static const char *const metric_names[] = {"", "gauge", "counter", "position"};

const char *metric_kind_name(MetricKind kind)
{
    return metric_names[kind];
}

static bool apply_metric(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    bool is_point = field->format.kind == VALUE_GEO_POINT;
    for (MetricKind kind = METRIC_GAUGE; kind < COUNT_OF(metric_names); kind++)
        if (str_is(value->text, metric_names[kind]) && is_point == (kind == METRIC_POSITION))
            field->metric = kind;
    return field->metric || value->type == JSON_NULL ||
           error_set(err, ERR_MAPPER_PARSING,
                     "Unknown value [%.*s] for field [time_series_metric] - accepted values are "
                     "[%s]",
                     STR_ARG(value->text), is_point ? "position" : "gauge, counter");
}

static bool apply_dimension_keys(Field *field, const Json *value, Arena *arena, Error *err)
{
    if (value->type != JSON_NULL && !json_read_strings(value, arena, &field->dimension_keys, err))
        return false;
    VEC_FOR_EACH(key, &field->dimension_keys)
        *key = arena_copy_str(arena, *key);
    return true;
}

const Param param_dimension = {"time_series_dimension", PARAM_BOOL, "false",
                               .member = offsetof(Field, dimension)};
const Param param_metric = {"time_series_metric", PARAM_SCALAR, "null", .apply = apply_metric};
const Param param_dimension_keys = {"time_series_dimensions", PARAM_ANY, "[]",
                                    .apply = apply_dimension_keys};

static bool refuse(const char *param, const char *rule, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Field [%s] %s", param, rule);
}

bool field_check_series_params(const Field *field, Error *err)
{
    bool is_dimension = field->dimension || field->dimension_keys.len;
    if (is_dimension && field->metric)
        return refuse(param_dimension.name,
                      "cannot be set in conjunction with field [time_series_metric]", err);
    if (is_dimension && field->normalizer)
        return refuse(param_dimension.name, "cannot be set in conjunction with field [normalizer]",
                      err);
    return field->doc_values || !(is_dimension || field->metric) ||
           refuse(is_dimension ? param_dimension.name : param_metric.name,
                  "requires that [doc_values] is true", err);
}

static bool takes_metric(MetricKind kind, const char *aggregation)
{
    static const char *const of_counters[] = {
        "min",         "max",     "range", "histogram", "variable_width_histogram",
        "top_metrics", "boxplot", "rate"};
    if (kind == METRIC_POSITION)
        return str_starts_with(str_from(aggregation), STR("geo"));
    bool taken = kind != METRIC_COUNTER;
    for (size_t i = 0; i < COUNT_OF(of_counters); i++)
        taken |= strcmp(aggregation, of_counters[i]) == 0;
    return taken;
}

bool field_check_metric(const Field *field, const char *aggregation, Error *err)
{
    return !field->in_time_series || takes_metric(field->metric, aggregation) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Field [%.*s] of type [%s][%s] is not supported for aggregation [%s]",
                     STR_ARG(field->path), field->type->name, metric_names[field->metric],
                     aggregation);
}
