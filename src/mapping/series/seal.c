/* Marks the fields that name a series, route it, or give back its source, and checks them. */
#include "base/hash.h"
#include "mapping/definition/tree.h"
#include "segment/series_id.h"

#define TIMESTAMP_FIELD "data stream timestamp field [" SERIES_TIME_FIELD "] "

bool mapping_is_time_series(const Mapping *mapping)
{
    return mapping->series.enabled;
}

const Field *mapping_timestamp(const Mapping *mapping)
{
    return mapping->series.timestamp;
}

KeyRange mapping_time_bounds(const Mapping *mapping)
{
    return mapping->series.millis;
}

bool series_forbid(const Mapping *mapping, Str index, const char *action, Error *err)
{
    return !mapping->series.enabled ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "%s is not supported because the destination index [%.*s] is in time series "
                     "mode",
                     action, STR_ARG(index));
}

bool series_forbid_fixed_routing(const Mapping *mapping, Error *err)
{
    return !mapping->series.enabled ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "routing is forbidden on CRUD operations that target indices in "
                     "[index.mode=time_series]");
}

bool tree_merge_timestamp_switch(Mapping *mapping, const Json *options, Error *err)
{
    if (options->type != JSON_OBJECT)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[_data_stream_timestamp] config must be an object");
    bool enabled = mapping->series.needs_timestamp;
    JSON_FOR_EACH(option, options) {
        if (!json_key_is(option, "enabled"))
            return error_set(err, ERR_MAPPER_PARSING,
                             "unknown parameter [%.*s] on metadata field [_data_stream_timestamp]",
                             STR_ARG(option->key));
        if (!json_read_bool(option, &enabled, err))
            return false;
    }
    if (mapping->series.needs_timestamp && !enabled)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[_data_stream_timestamp] meta field has been disabled");
    mapping->series.needs_timestamp = enabled;
    return true;
}

bool tree_add_timestamp(Mapping *mapping, const Mapping *base, Error *err)
{
    if (!mapping->series.needs_timestamp || str_map_get(&mapping->nodes, STR(SERIES_TIME_FIELD)))
        return true;
    const Json *definition =
        json_parse(mapping->arena,
                   STR("{\"properties\":{\"" SERIES_TIME_FIELD "\":{\"type\":\"date\"}}}"), err);
    return definition && tree_merge(mapping, base, definition, LIMITS_UNCHECKED, err);
}

static bool seal_timestamp(Mapping *mapping, Error *err)
{
    Field *field = ((MappingNode *)str_map_get(&mapping->nodes, STR(SERIES_TIME_FIELD)))->field;
    if (!field || (field->type != &date_field_type && field->type != &date_nanos_field_type))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         TIMESTAMP_FIELD "is of type [%s], but [date,date_nanos] is expected",
                         field ? field->type->name : "object");
    if (!field->doc_values)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, TIMESTAMP_FIELD "doesn't have doc values");
    if (field->null_value || str_is(field_param(field, "ignore_malformed"), "true"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         TIMESTAMP_FIELD "has disallowed attributes: [%s]",
                         field->null_value ? "null_value" : "ignore_malformed");
    field->ignore_malformed = false; /* Whatever the index's default is. */
    mapping->series.timestamp = field;
    return true;
}

static bool can_be_rebuilt(const Field *field)
{
    static const FieldType *const types[] = {&keyword_field_type,      &constant_keyword_field_type,
                                             &boolean_field_type,      &ip_field_type,
                                             &long_field_type,         &integer_field_type,
                                             &short_field_type,        &byte_field_type,
                                             &double_field_type,       &float_field_type,
                                             &half_float_field_type,   &scaled_float_field_type,
                                             &date_field_type,         &date_nanos_field_type,
                                             &unsigned_long_field_type};
    bool known = field->metric == METRIC_POSITION || field->type == &aggregate_metric_field_type;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        known |= field->type == types[i];
    return known && field->doc_values && !field->normalizer;
}

static bool routes(const SeriesRules *rules, Str path)
{
    return rules->routing_path.len == 0 || series_routes_on(rules, path);
}

static void list_dimension_keys(Mapping *mapping, Field *flattened)
{
    Arena *arena = mapping->arena;
    StrMap *keys = flattened->parts->keyed_dimensions = arena_new(arena, StrMap);
    flattened->parts->in_time_series = true;
    VEC_FOR_EACH(key, &flattened->dimension_keys) {
        Field *keyed = flattened_key_field(
            flattened, arena_format(arena, "%.*s.%.*s", STR_ARG(flattened->path), STR_ARG(*key)),
            arena);
        keyed->routes = routes(&mapping->series, keyed->path);
        keyed->name_hash = hash_bytes(keyed->path.ptr, keyed->path.len, 0);
        str_map_put(arena, keys, *key, keyed);
    }
}

static void mark_field(Mapping *mapping, const MappingNode *node)
{
    Field *field = node->field;
    field->rebuilt = !node->is_multi_field && can_be_rebuilt(field);
    field->schema.dimension = field->dimension;
    if (field->dimension)
        field->schema.postings = POSTINGS_NONE;
    field->routes = field->dimension && routes(&mapping->series, field->path);
    field->name_hash = hash_bytes(field->path.ptr, field->path.len, 0);
    field->in_time_series = true;
    mapping->series.has_positions |= field->metric == METRIC_POSITION;
    if (field->dimension_keys.len)
        list_dimension_keys(mapping, field);
}

static bool check_nesting(const Mapping *mapping, Error *err)
{
    VEC_FOR_EACH(entry, &mapping->nodes) {
        const Field *field = ((MappingNode *)entry->value)->field;
        if (field && field->dimension && mapping_nested_above(mapping, field->path))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "time_series_dimension can't be configured in nested field [%.*s]",
                             STR_ARG(field->path));
    }
    return !mapping->series.enabled ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "cannot have nested fields when index is in [index.mode=time_series]");
}

bool tree_seal_series(Mapping *mapping, Error *err)
{
    if ((mapping->nested_count && !check_nesting(mapping, err)) ||
        (mapping->series.needs_timestamp && !seal_timestamp(mapping, err)))
        return false;
    if (!mapping->series.enabled)
        return true;
    VEC_FOR_EACH(entry, &mapping->nodes)
        if (((MappingNode *)entry->value)->field)
            mark_field(mapping, entry->value);
    return !mapping->routing_required || series_forbid_fixed_routing(mapping, err);
}

static bool refuse_routing_path(Str path, const char *fault, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "All fields that match routing_path must be configured with "
                     "[time_series_dimension: true] or flattened fields with a list of dimensions "
                     "in [time_series_dimensions] and without the [script] parameter. [%.*s] was "
                     "%s.",
                     STR_ARG(path), fault);
}

bool tree_check_series(const Mapping *mapping, Error *err)
{
    const SeriesRules *rules = &mapping->series;
    int64_t count = 0, limit = setting_int(&setting_dimension_limit, &mapping->settings);
    VEC_FOR_EACH(path, &rules->routing_path) {
        const MappingNode *node = str_map_get(&mapping->nodes, *path);
        if (node && !node->field)
            return refuse_routing_path(*path, "[object]", err);
    }
    VEC_FOR_EACH(entry, &mapping->nodes) {
        const MappingNode *node = entry->value;
        if (!node->field)
            continue;
        size_t dimensions = node->field->dimension + node->field->dimension_keys.len;
        if (dimensions == 0 && !node->is_multi_field && series_routes_on(rules, node->path))
            return refuse_routing_path(node->path, "not a dimension", err);
        count += (int64_t)dimensions;
    }
    return count <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Limit of total dimension fields [%lld] has been exceeded", (long long)limit);
}
