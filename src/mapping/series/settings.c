#include "mapping/index_sort.h"
#include "mapping/series/rules.h"
#include <inttypes.h>

enum { MINUTE_MILLIS = 60 * 1000, HOUR_MILLIS = 60 * MINUTE_MILLIS };

const Setting setting_index_mode = {
    .name = "index.mode", .fallback = "standard", .choices = "standard,lookup,time_series"};
const Setting setting_routing_path = {.name = "index.routing_path", .type = SETTING_LIST};
const Setting setting_index_dimensions = {
    .name = "index.dimensions", .type = SETTING_LIST, .flags = SETTING_PRIVATE};
const Setting setting_start_time = {.name = "index.time_series.start_time"};
const Setting setting_end_time = {.name = "index.time_series.end_time", .flags = SETTING_DYNAMIC};
const Setting setting_look_ahead_time = {.name = "index.look_ahead_time",
                                         .type = SETTING_MILLIS,
                                         .fallback = "30m",
                                         .flags = SETTING_DYNAMIC,
                                         .min = MINUTE_MILLIS,
                                         .max = 2LL * HOUR_MILLIS};
const Setting setting_look_back_time = {.name = "index.look_back_time",
                                        .type = SETTING_MILLIS,
                                        .fallback = "2h",
                                        .flags = SETTING_DYNAMIC,
                                        .min = MINUTE_MILLIS,
                                        .max = 7LL * 24 * HOUR_MILLIS};
const Setting setting_dimension_limit = {.name = "index.mapping.dimension_fields.limit",
                                         .type = SETTING_INT,
                                         .fallback = "32768",
                                         .flags = SETTING_DYNAMIC};
const Setting setting_source_mode = {.name = "index.mapping.source.mode",
                                     .choices =
                                         "stored,synthetic,disabled,STORED,SYNTHETIC,DISABLED"};

bool settings_are_time_series(const Settings *settings)
{
    return str_is(setting_str(&setting_index_mode, settings), "time_series");
}

static bool is_set(const Settings *settings, const char *name)
{
    return settings_find(settings, str_from(name));
}

static bool source_mode_is(const Settings *settings, const char *mode)
{
    return str_equals_ignoring_case(setting_str(&setting_source_mode, settings), str_from(mode));
}

/* Leaves `millis` alone if the setting is absent. */
static bool read_time(const Setting *setting, const Settings *settings, int64_t *millis, Error *err)
{
    if (!is_set(settings, setting->name))
        return true;
    Str text = setting_str(setting, settings);
    Instant instant;
    if (text.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot parse empty datetime in [%s]",
                         setting->name);
    if (!date_parse(&(DateReading){.format = &date_format_default_nanos}, text, &instant, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                          "Failed to parse value [%.*s] for setting [%s]", STR_ARG(text),
                          setting->name);
    *millis = instant.millis;
    return true;
}

static bool read_bounds(const Settings *settings, KeyRange *millis, Error *err)
{
    *millis = KEY_RANGE_ALL;
    if (!read_time(&setting_start_time, settings, &millis->min, err) ||
        !read_time(&setting_end_time, settings, &millis->max, err))
        return false;
    millis->max -= is_set(settings, setting_end_time.name);
    return millis->min <= millis->max ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "%s must be larger than %s", setting_end_time.name,
                     setting_start_time.name);
}

bool series_read_settings(const Settings *settings, Arena *arena, SeriesRules *rules, Error *err)
{
    *rules = (SeriesRules){.enabled = settings_are_time_series(settings), .millis = KEY_RANGE_ALL};
    if (!rules->enabled)
        return true;
    rules->needs_timestamp = true;
    rules->stores_source = source_mode_is(settings, "stored");
    rules->routing_path = setting_list(&setting_routing_path, settings, arena);
    if (source_mode_is(settings, "disabled"))
        return error_set(err, ERR_MAPPER_PARSING,
                         "Failed to parse mapping: _source can not be disabled in index using "
                         "[time_series] index mode");
    return read_bounds(settings, &rules->millis, err);
}

static bool check_other_mode(const Settings *settings, Error *err)
{
    static const Setting *const own[] = {&setting_routing_path, &setting_start_time,
                                         &setting_end_time};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (setting_str(own[i], settings).len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] requires [index.mode=time_series]",
                             own[i]->name);
    return !is_set(settings, setting_source_mode.name) || source_mode_is(settings, "stored") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%s] other than [stored] is supported only with [index.mode=time_series]",
                     setting_source_mode.name);
}

bool series_settings_check(const Settings *settings, Arena *arena, Error *err)
{
    const char *const incompatible[] = {setting_sort_field.name,        setting_sort_order.name,
                                        setting_sort_mode.name,         setting_sort_missing.name,
                                        "index.routing_partition_size", "index.routing_field"};
    SeriesRules rules;
    if (!series_read_settings(settings, arena, &rules, err))
        return false;
    if (!rules.enabled)
        return check_other_mode(settings, err);
    for (size_t i = 0; i < COUNT_OF(incompatible); i++)
        if (is_set(settings, incompatible[i]))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[index.mode=time_series] is incompatible with [%s]", incompatible[i]);
    return true;
}

bool series_settings_check_routing(const Settings *settings, Error *err)
{
    return !settings_are_time_series(settings) ||
           setting_str(&setting_routing_path, settings).len ||
           is_set(settings, setting_index_dimensions.name) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[index.mode=time_series] requires a non-empty [%s]",
                     setting_routing_path.name);
}

bool series_settings_check_update(const Settings *before, const Settings *after, Error *err)
{
    int64_t old_end = INT64_MAX, new_end = INT64_MAX;
    if (!settings_are_time_series(before))
        return true;
    return read_time(&setting_end_time, before, &old_end, err) &&
           read_time(&setting_end_time, after, &new_end, err) &&
           (new_end >= old_end || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                            "%s must be larger than current value [%" PRId64 "]",
                                            setting_end_time.name, old_end));
}

bool series_routes_on(const SeriesRules *rules, Str path)
{
    return str_matches_any_glob(path, rules->routing_path);
}
