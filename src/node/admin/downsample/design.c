#include "node/admin/downsample/design.h"
#include "base/units.h"
#include "cluster/blocks.h"
#include "cluster/index_settings.h"
#include "mapping/preaggregated.h"
#include "mapping/series.h"
#include "json/compose.h"

static const char *const method_names[] = {"aggregate", "last_value", NULL};

bool downsample_parse(const Json *body, Downsample *downsample, Error *err)
{
    if (body && !json_expect(body, JSON_OBJECT, err))
        return false;
    if (!json_get(body, "fixed_interval"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Parameter [fixed_interval] is required.");
    int method = SAMPLING_AGGREGATE;
    JSON_FOR_EACH(member, body) {
        bool ok = json_key_is(member, "fixed_interval")
                      ? json_read_string(member, &downsample->interval, err)
                  : json_key_is(member, "sampling_method")
                      ? json_read_choice(member, method_names, &method, err)
                      : error_set(err, ERR_CONTENT_PARSE, "[downsample] unknown field [%.*s]",
                                  STR_ARG(member->key));
        if (!ok)
            return false;
    }
    downsample->method = (SamplingMethod)method;
    return true;
}

static bool check_second_pass(const Downsample *request, int64_t millis, const Settings *settings,
                              Error *err)
{
    Str earlier = setting_str(&setting_downsample_interval, settings);
    Str method = setting_str(&setting_downsample_method, settings);
    int64_t earlier_millis;
    if (earlier.len == 0)
        return true;
    if (!units_parse_millis(earlier, setting_downsample_interval.name, &earlier_millis, err))
        return false;
    if (millis <= earlier_millis || millis % earlier_millis != 0)
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "Source index is a downsampled index. Downsampling interval [%.*s] must be "
            "%s the source index interval [%.*s].",
            STR_ARG(request->interval), millis <= earlier_millis ? "greater than" : "a multiple of",
            STR_ARG(earlier));
    return str_is(method, method_names[request->method]) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Source index is a downsampled index. Downsampling method [%s] is not "
                     "compatible with the source index downsampling method [%.*s].",
                     method_names[request->method], STR_ARG(method));
}

static bool check_source(const IndexMeta *source, Error *err)
{
    if (!mapping_is_time_series(source->mapping))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Rollup requires setting [index.mode=time_series] for index [%.*s]",
                         STR_ARG(source->name));
    return source->blocks & ACCESS_WRITE ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Downsample requires setting [index.blocks.write = true] for index [%.*s]",
                     STR_ARG(source->name));
}

static bool read_interval(DownsampleDesign *design, const Downsample *request,
                          const IndexMeta *source, Error *err)
{
    int64_t millis;
    if (!units_parse_millis(request->interval, "fixed_interval", &millis, err))
        return false;
    if (millis <= 0 || millis > INT64_MAX / NANOS_PER_MILLI)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[fixed_interval] must be from 1ms to 292 years, but was [%.*s]",
                         STR_ARG(request->interval));
    design->timestamp = mapping_timestamp(source->mapping);
    design->interval = millis;
    design->earliest = mapping_time_bounds(source->mapping).min;
    if (design->timestamp->format.kind == VALUE_DATE_NANOS) {
        design->interval *= NANOS_PER_MILLI;
        design->earliest =
            MIN(MAX(design->earliest, 0), INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    }
    return check_second_pass(request, millis, &source->settings, err);
}

static FieldRole role_of(const Field *field, SamplingMethod method)
{
    if (field->metric != METRIC_GAUGE && field->metric != METRIC_COUNTER)
        return field->dimension ? ROLE_DIMENSION : ROLE_LABEL;
    if (method == SAMPLING_LAST_VALUE)
        return field_is_preaggregated(field) ? ROLE_LABEL : ROLE_LATEST;
    return field->metric == METRIC_GAUGE ? ROLE_GAUGE : ROLE_COUNTER;
}

static bool list_fields(DownsampleDesign *design, const Mapping *mapping, SamplingMethod method,
                        Arena *arena, Error *err)
{
    FieldList all = mapping_match_fields(mapping, STR("*"), arena);
    VEC_FOR_EACH(item, &all) {
        const Field *field = *item;
        if (field->alias_of.len || field == design->timestamp)
            continue;
        if (str_equals(field->path, field->source_path))
            vec_push(arena, &design->fields, (SampledField){field, role_of(field, method)});
        else if (field->metric)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Downsampling failed because index mapping contains time series "
                             "metrics as a multi field: [%.*s]",
                             STR_ARG(field->path));
    }
    VEC_FOR_EACH(sampled, &design->fields)
        str_map_put(arena, &design->by_path, sampled->field->path, sampled);
    return true;
}

static void write_gauge(const Json *definition, JsonWriter *out)
{
    json_put_text(out, "type", "aggregate_metric_double");
    json_put_array(out, "metrics");
    for (size_t i = 0; i < SUBMETRIC_KINDS; i++)
        json_string(out, str_from(submetric_names[i]));
    json_end_array(out);
    json_put_text(out, "default_metric", submetric_names[SUBMETRIC_MAX]);
    json_put_text(out, "time_series_metric", "gauge");
    json_put_value(out, "meta", json_get(definition, "meta"));
}

static void write_time_meta(const Json *earlier, Str interval, JsonWriter *out)
{
    json_put_object(out, "meta");
    json_put_string(out, "fixed_interval", interval);
    json_put_text(out, "time_zone", "UTC");
    if (earlier) {
        JSON_FOR_EACH(label, earlier) {
            if (json_key_is(label, "fixed_interval") || json_key_is(label, "time_zone"))
                continue;
            json_key_str(out, label->key);
            json_value(out, label);
        }
    }
    json_end_object(out);
}

/* `path` is empty for the whole mapping. */
static void write_definition(const DownsampleDesign *design, Str interval, const Json *definition,
                             Str path, Arena *arena, JsonWriter *out)
{
    const SampledField *sampled = str_map_get(&design->by_path, path);
    bool is_time = str_equals(path, design->timestamp->path);
    json_begin_object(out);
    if (sampled && sampled->role == ROLE_GAUGE && !field_is_preaggregated(sampled->field)) {
        write_gauge(definition, out);
        json_end_object(out);
        return;
    }
    JSON_FOR_EACH(member, definition) {
        if (is_time && json_key_is(member, "meta"))
            continue;
        json_key_str(out, member->key);
        if (!json_key_is(member, "properties")) {
            json_value(out, member);
            continue;
        }
        json_begin_object(out);
        JSON_FOR_EACH(child, member) {
            Str inner = arena_format(arena, "%.*s%s%.*s", STR_ARG(path), path.len ? "." : "",
                                     STR_ARG(child->key));
            json_key_str(out, child->key);
            write_definition(design, interval, child, inner, arena, out);
        }
        json_end_object(out);
    }
    if (is_time)
        write_time_meta(json_get(definition, "meta"), interval, out);
    json_end_object(out);
}

static void inherit_settings(Settings *settings, const Downsample *request, const IndexMeta *source,
                             Arena *arena)
{
    static const char *const dropped[] = {"index.default_pipeline", "index.final_pipeline",
                                          "index.lifecycle.name", "index.blocks.*"};
    VEC_FOR_EACH(entry, &source->settings) {
        bool is_dropped = false;
        for (size_t i = 0; i < COUNT_OF(dropped); i++)
            is_dropped |= str_matches_glob(entry->name, str_from(dropped[i]));
        if (!is_dropped)
            settings_put_entry(arena, settings, entry);
    }
    Str uuid = setting_str(&setting_index_uuid, &source->settings);
    if (!settings_find(settings, STR("index.downsample.origin.name"))) {
        settings_put(arena, settings, STR("index.downsample.origin.name"), source->name);
        settings_put(arena, settings, STR("index.downsample.origin.uuid"), uuid);
    }
    settings_put(arena, settings, STR("index.downsample.source.name"), source->name);
    settings_put(arena, settings, STR("index.downsample.source.uuid"), uuid);
    settings_put(arena, settings, STR("index.downsample.status"), STR("success"));
    settings_put(arena, settings, str_from(setting_downsample_interval.name), request->interval);
    settings_put(arena, settings, str_from(setting_downsample_method.name),
                 str_from(method_names[request->method]));
    settings_put(arena, settings, str_from(setting_block_write.name), STR("true"));
}

bool downsample_design(DownsampleDesign *design, const Downsample *request, const IndexMeta *source,
                       Arena *arena, Error *err)
{
    const Json *mappings = NULL;
    if (!check_source(source, err) || !read_interval(design, request, source, err) ||
        !list_fields(design, source->mapping, request->method, arena, err) ||
        !(mappings = json_parse(arena, mapping_json(source->mapping), err)))
        return false;
    inherit_settings(&design->recipe.settings, request, source, arena);
    JsonWriter out = {0};
    write_definition(design, request->interval, mappings, STR(""), arena, &out);
    design->recipe.mappings = json_from_writer(arena, &out, err);
    return design->recipe.mappings != NULL;
}
