#include "base/units.h"
#include <inttypes.h>
#include <stdio.h>

/* Rows go from large to small, and the first of a size is the one printed. */
typedef struct Unit {
    const char *suffix;
    int64_t multiplier, divisor;
} Unit;

static const Unit time_units[] = {{"d", 86400000, 1},    {"h", 3600000, 1}, {"m", 60000, 1},
                                  {"s", 1000, 1},        {"ms", 1, 1},      {"micros", 1, 1000},
                                  {"nanos", 1, 1000000}, {NULL, 0, 0}};

static const Unit byte_units[] = {{"pb", 1LL << 50, 1}, {"p", 1LL << 50, 1}, {"tb", 1LL << 40, 1},
                                  {"t", 1LL << 40, 1},  {"gb", 1 << 30, 1},  {"g", 1 << 30, 1},
                                  {"mb", 1 << 20, 1},   {"m", 1 << 20, 1},   {"kb", 1 << 10, 1},
                                  {"k", 1 << 10, 1},    {"b", 1, 1},         {NULL, 0, 0}};

static size_t count_digits(Str text)
{
    size_t count = 0;
    while (count < text.len && text.ptr[count] >= '0' && text.ptr[count] <= '9')
        count++;
    return count;
}

/* Returns what is wrong with `text`, or NULL. */
static const char *parse_quantity(Str text, const Unit *unit, int64_t *result)
{
    bool is_time = unit == time_units;
    text = str_trim(text);
    if (str_is(text, "-1") || str_is(text, "0"))
        return str_to_int64(text, result) ? NULL : "not a number";
    if (str_starts_with(text, STR("-")))
        return "negative values are not supported";
    Str whole = str_slice(text, 0, count_digits(text)), fraction = STR_NONE;
    Str suffix = str_skip(text, whole.len);
    if (str_starts_with(suffix, STR("."))) {
        fraction = str_slice(suffix, 1, 1 + count_digits(str_skip(suffix, 1)));
        suffix = str_skip(suffix, 1 + fraction.len);
    }
    suffix = str_trim(suffix);
    while (unit->suffix && !str_equals_ignoring_case(suffix, str_from(unit->suffix)))
        unit++;
    /* A capital M would be months, which have no fixed length. */
    if (!unit->suffix || !whole.len || (is_time && str_is(suffix, "M")))
        return "unit is missing or unrecognized";
    if (is_time && fraction.len)
        return "fractional time values are not supported";
    double part = 0;
    for (size_t i = fraction.len; i-- > 0;)
        part = (part + (fraction.ptr[i] - '0')) / 10;
    int64_t value;
    if (!str_to_int64(whole, &value) || __builtin_mul_overflow(value, unit->multiplier, &value) ||
        __builtin_add_overflow(value, (int64_t)(part * (double)unit->multiplier), &value))
        return "value is too large";
    *result = value / unit->divisor;
    return NULL;
}

static bool refuse(Str text, const char *name, const char *as, const char *problem, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "failed to parse setting [%s] with value [%.*s] as %s: %s", name,
                     STR_ARG(text), as, problem);
}

bool units_parse_millis(Str text, const char *name, int64_t *millis, Error *err)
{
    const char *problem = parse_quantity(text, time_units, millis);
    return !problem || refuse(text, name, "a time value", problem, err);
}

bool units_parse_bytes(Str text, const char *name, int64_t *bytes, Error *err)
{
    const char *problem = parse_quantity(text, byte_units, bytes);
    return !problem || refuse(text, name, "a size in bytes", problem, err);
}

/* One decimal, cut rather than rounded, and left out when it is zero. */
static UnitsText format_quantity(int64_t value, const Unit *unit)
{
    while (unit->multiplier > 1 && value < unit->multiplier)
        unit++;
    int64_t whole = value / unit->multiplier;
    int tenths = (int)(value % unit->multiplier * 10 / unit->multiplier);
    UnitsText out;
    if (tenths)
        snprintf(out.text, sizeof out.text, "%" PRId64 ".%c%.2s", whole, '0' + tenths,
                 unit->suffix);
    else
        snprintf(out.text, sizeof out.text, "%" PRId64 "%.2s", whole, unit->suffix);
    return out;
}

UnitsText units_format_millis(int64_t millis)
{
    if (millis <= 0)
        return millis ? (UnitsText){"-1"} : (UnitsText){"0s"};
    return format_quantity(millis, time_units);
}

UnitsText units_format_bytes(int64_t bytes)
{
    return format_quantity(bytes, byte_units);
}
