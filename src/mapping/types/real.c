/* double, float, half_float and scaled_float. Each stores the number that its precision leaves. A
 * float field rounds values and bounds alike, so `0.1` finds `0.1`. The last two round the value of
 * a `term` query, but not the bounds of a range. */
#include "mapping/types/type.h"
#include "mapping/values/numeral.h"
#include <math.h>

static double round_to_half(double value)
{
    enum { HALF_DIGITS = 11, HALF_EXPONENT_MIN = -13, HALF_MAX = 65504 };
    int exponent;
    frexp(value, &exponent);
    int shift = HALF_DIGITS - MAX(exponent, (int)HALF_EXPONENT_MIN);
    value = ldexp(nearbyint(ldexp(value, shift)), -shift);
    return fabs(value) > HALF_MAX ? value * INFINITY : value;
}

double real_field_round(const Field *field, double value)
{
    if (field->type == &half_float_field_type)
        return round_to_half(value);
    if (field->type != &scaled_float_field_type || !isfinite(value))
        return value;
    double steps = floor(value * field->scaling_factor + 0.5);
    return fmax(-0x1p63, fmin(steps, 0x1p63)) / field->scaling_factor;
}

/* A value is rounded and must be finite; a bound is neither. */
static bool read_key(const Field *field, const Json *value, bool is_value, int64_t *key, Error *err)
{
    double real;
    if (!numeral_read_real(value, field->format.kind == VALUE_FLOAT, &real, err))
        return false;
    if (is_value)
        real = real_field_round(field, real);
    *key = key_from_double(real);
    return (is_value ? isfinite(real) : !isnan(real)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] supports only finite values, but got [%s]",
                     field->type->name,
                     isnan(real) ? "NaN"
                     : real < 0  ? "-Infinity"
                                 : "Infinity");
}

static bool real_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (value->type != JSON_INT && value->type != JSON_REAL &&
        !field_coerce_number(field, &value, err))
        return false;
    int64_t key;
    return !value || (read_key(field, value, true, &key, err) &&
                      value_sink_put(sink, field, STR_NONE, key, err));
}

static bool real_key_range(const Field *field, const RangeSpec *spec, Arena *arena UNUSED,
                           KeyRange *range, Error *err)
{
    *range = KEY_RANGE_ALL;
    if ((spec->lower && !read_key(field, spec->lower, false, &range->min, err)) ||
        (spec->upper && !read_key(field, spec->upper, false, &range->max, err)))
        return false;
    range->min += spec->lower && !spec->include_lower;
    range->max -= spec->upper && !spec->include_upper;
    return true;
}

static bool rounded_match(const Field *field, const Json *value, Arena *arena UNUSED,
                          ValueMatch *match, Error *err)
{
    int64_t key;
    if (!read_key(field, value, false, &key, err))
        return false;
    key = key_from_double(real_field_round(field, key_to_double(key)));
    *match = (ValueMatch){.how = MATCH_KEY_RANGE, .keys = {key, key}};
    return true;
}

static bool apply_scaling_factor(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    double *factor = &field->scaling_factor;
    return json_read_double(value, factor, err) &&
           ((isfinite(*factor) && *factor > 0) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "[scaling_factor] must be a positive number, got [%.*s]",
                      STR_ARG(value->text)));
}

static bool scaled_finish(Field *field, Error *err)
{
    return field->scaling_factor > 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Field [scaling_factor] is required");
}

static const Param scaling_factor = {"scaling_factor", PARAM_REAL, "null",
                                     .apply = apply_scaling_factor};
static const Param *const scaled_params[] = {
    &param_index,    &param_doc_values, &param_store, &param_ignore_malformed, &param_coerce,
    &scaling_factor, &param_null_value, &param_meta,  &param_metric,           NULL};

#define REAL_TYPE(type_name, column_kind, value_kind, ...)            \
    {                                                                 \
        .name = (type_name),                                          \
        .prototype = {.schema = {.column = (column_kind)},            \
                      .format = {.kind = (value_kind)},               \
                      .indexed = true,                                \
                      .doc_values = true,                             \
                      .coerce = true},                                \
        .index = real_index, .key_range = real_key_range, __VA_ARGS__ \
    }

const FieldType double_field_type =
    REAL_TYPE("double", COLUMN_DOUBLE, VALUE_DOUBLE, .params = number_params);
const FieldType float_field_type =
    REAL_TYPE("float", COLUMN_FLOAT, VALUE_FLOAT, .params = number_params);
const FieldType half_float_field_type = REAL_TYPE("half_float", COLUMN_FLOAT, VALUE_FLOAT,
                                                  .params = number_params, .match = rounded_match);
const FieldType scaled_float_field_type =
    REAL_TYPE("scaled_float", COLUMN_DOUBLE, VALUE_DOUBLE, .params = scaled_params,
              .finish = scaled_finish, .match = rounded_match);
