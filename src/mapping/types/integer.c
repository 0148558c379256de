/* long, integer, short and byte. The key is the value. */
#include "mapping/types/type.h"
#include "mapping/values/numeral.h"

static bool index_within(const Field *field, const Json *value, int64_t max, ValueSink *sink,
                         Error *err)
{
    if (value->type != JSON_INT && value->type != JSON_REAL &&
        !field_coerce_number(field, &value, err))
        return false;
    if (!value)
        return true;
    Numeral numeral;
    if (!numeral_read(value, &numeral, err))
        return false;
    if (numeral.whole > max || numeral.whole < -max - 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Value [%.*s] is out of range for %s %s",
                         STR_ARG(value->text), max == INT32_MAX ? "an" : "a", field->type->name);
    if (numeral.fraction && !field->coerce)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Value [%.*s] has a decimal part",
                         STR_ARG(value->text));
    return value_sink_put(sink, field, STR_NONE, (int64_t)numeral.whole, err);
}

static inline bool integer_index(const Field *field, const Json *value, int64_t max,
                                 ValueSink *sink, Error *err)
{
    if (LIKELY(value->type == JSON_INT && value->integer <= max && value->integer >= -max - 1))
        return value_sink_put(sink, field, STR_NONE, value->integer, err);
    return index_within(field, value, max, sink, err);
}

static bool integer_key_range(const Field *field UNUSED, const RangeSpec *spec, Arena *arena UNUSED,
                              KeyRange *range, Error *err)
{
    __int128 min = INT64_MIN, max = INT64_MAX;
    Numeral bound;
    if (spec->lower) {
        if (!numeral_read(spec->lower, &bound, err))
            return false;
        min = spec->include_lower ? numeral_ceiling(bound) : numeral_floor(bound) + 1;
    }
    if (spec->upper) {
        if (!numeral_read(spec->upper, &bound, err))
            return false;
        max = spec->include_upper ? numeral_floor(bound) : numeral_ceiling(bound) - 1;
    }
    *range = key_range_clamped(min, max);
    return true;
}

#define INTEGER_TYPE(type_name, max)                                                           \
    static bool type_name##_type_index(const Field *field, const Json *value, ValueSink *sink, \
                                       Error *err)                                             \
    {                                                                                          \
        return integer_index(field, value, max, sink, err);                                    \
    }                                                                                          \
    const FieldType type_name##_field_type = {                                                 \
        .name = #type_name,                                                                    \
        .prototype = {.schema = {.column = COLUMN_LONG, .postings = POSTINGS_DOCS},            \
                      .format = {.kind = VALUE_LONG},                                          \
                      .indexed = true,                                                         \
                      .doc_values = true,                                                      \
                      .coerce = true},                                                         \
        .params = number_params,                                                               \
        .index = type_name##_type_index,                                                       \
        .key_range = integer_key_range,                                                        \
    }

INTEGER_TYPE(long, INT64_MAX);
INTEGER_TYPE(integer, INT32_MAX);
INTEGER_TYPE(short, INT16_MAX);
INTEGER_TYPE(byte, INT8_MAX);
