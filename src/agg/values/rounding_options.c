#include "agg/values/rounding_options.h"
#include "base/units.h"

bool rounding_find_unit(Str name, CalendarUnit *found)
{
    static const char *const names[][2] = {
        [UNIT_SECOND] = {"second", "1s"},   [UNIT_MINUTE] = {"minute", "1m"},
        [UNIT_HOUR] = {"hour", "1h"},       [UNIT_DAY] = {"day", "1d"},
        [UNIT_WEEK] = {"week", "1w"},       [UNIT_MONTH] = {"month", "1M"},
        [UNIT_QUARTER] = {"quarter", "1q"}, [UNIT_YEAR] = {"year", "1y"},
    };
    for (size_t unit = 0; unit < COUNT_OF(names); unit++) {
        if (str_is(name, names[unit][0]) || str_is(name, names[unit][1])) {
            *found = (CalendarUnit)unit;
            return true;
        }
    }
    return false;
}

static bool parse_calendar_interval(const Json *json, Rounding *rounding, Error *err)
{
    CalendarUnit unit;
    if (rounding_find_unit(json->text, &unit)) {
        *rounding = rounding_of_unit(unit);
        return true;
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "The supplied interval [%.*s] could not be parsed as a calendar interval.",
                     STR_ARG(json->text));
}

bool rounding_check_millis(int64_t millis, Str what, Error *err)
{
    return (millis > -ROUNDING_MAX_MILLIS && millis < ROUNDING_MAX_MILLIS) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is out of range for [date_histogram]",
                     STR_ARG(what));
}

static bool parse_fixed_interval(const Json *json, Rounding *rounding, Error *err)
{
    int64_t millis;
    if (!units_parse_millis(json->text, "date_histogram.fixedInterval", &millis, err) ||
        !rounding_check_millis(millis, json->key, err))
        return false;
    *rounding = rounding_of_interval(millis);
    return millis > 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Zero or negative time interval not supported");
}

static bool parse_interval(const Json *body, Rounding *rounding, Error *err)
{
    const Json *calendar = json_get(body, "calendar_interval");
    const Json *fixed = json_get(body, "fixed_interval");
    if (calendar && fixed)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot use [fixed_interval] with [calendar_interval] configuration "
                         "option.");
    if (!calendar && !fixed)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Invalid interval specified, must be non-null and non-empty");
    return calendar ? parse_calendar_interval(calendar, rounding, err)
                    : parse_fixed_interval(fixed, rounding, err);
}

static bool parse_offset(const Json *json, int64_t *millis, Error *err)
{
    if (json->type == JSON_INT) {
        *millis = json->integer;
    } else {
        bool is_negative = str_starts_with(json->text, STR("-"));
        Str length = str_skip(json->text, is_negative || str_starts_with(json->text, STR("+")));
        if (!units_parse_millis(length, "DateHistogramAggregationBuilder.parseOffset", millis, err))
            return false;
        *millis = is_negative ? -*millis : *millis;
    }
    return rounding_check_millis(*millis, json->key, err);
}

/* A number is whole hours east of UTC. */
static bool parse_zone(Rounding *rounding, Str *name, const Json *json, Arena *arena, Error *err)
{
    if (json->type == JSON_INT)
        *name = arena_format(arena, "%+03lld:00", (long long)json->integer);
    else if (!json_read_string(json, name, err))
        return false;
    return time_zone_find(*name, &rounding->zone, err);
}

bool rounding_takes_option(const Json *member)
{
    return json_key_is(member, "calendar_interval") || json_key_is(member, "fixed_interval") ||
           json_key_is(member, "offset") || json_key_is(member, "time_zone");
}

bool rounding_parse(Rounding *rounding, Str *zone_name, const Json *body, Arena *arena, Error *err)
{
    const Json *offset = json_get(body, "offset"), *zone = json_get(body, "time_zone");
    return parse_interval(body, rounding, err) &&
           (!offset || parse_offset(offset, &rounding->shift, err)) &&
           (!zone || parse_zone(rounding, zone_name, zone, arena, err));
}
