/* double and float. A float field rounds values and bounds alike, so `0.1` finds `0.1`. */
#include "mapping/types/type.h"
#include "mapping/values/numeral.h"
#include <math.h>

static bool read_key(const Field *field, const Json *value, bool finite, int64_t *key, Error *err)
{
    double real;
    if (!numeral_read_real(value, field->format.kind == VALUE_FLOAT, &real, err))
        return false;
    *key = key_from_double(real);
    return (finite ? isfinite(real) : !isnan(real)) ||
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

#define REAL_TYPE(type_name, column_kind, value_kind)                              \
    {                                                                              \
        .name = (type_name),                                                       \
        .prototype = {.schema = {.column = (column_kind)},                         \
                      .format = {.kind = (value_kind)},                            \
                      .indexed = true,                                             \
                      .doc_values = true,                                          \
                      .coerce = true},                                             \
        .params = number_params, .index = real_index, .key_range = real_key_range, \
    }

const FieldType double_field_type = REAL_TYPE("double", COLUMN_DOUBLE, VALUE_DOUBLE);
const FieldType float_field_type = REAL_TYPE("float", COLUMN_FLOAT, VALUE_FLOAT);
