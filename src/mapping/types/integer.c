/* long, integer, short and byte, whose key is the value, and unsigned_long. */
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

static bool integer_key_range(const Field *field, const RangeSpec *spec, Arena *arena UNUSED,
                              KeyRange *range, Error *err)
{
    __int128 zero = field->format.kind == VALUE_UNSIGNED ? INT64_MIN : 0;
    __int128 min = INT64_MIN - zero, max = INT64_MAX - zero;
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
    *range = key_range_clamped(min + zero, max + zero);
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

static bool unsigned_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (value->type == JSON_STRING && value->text.len == 0)
        return !field->null_value || value == field->null_value ||
               unsigned_index(field, field->null_value, sink, err);
    Numeral numeral;
    int64_t key;
    if (!numeral_read(value, &numeral, err))
        return false;
    if (numeral.fraction)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Value [%.*s] has a decimal part",
                         STR_ARG(value->text));
    return value_parse_key(&field->format, value, 0, &key, err) &&
           value_sink_put(sink, field, STR_NONE, key, err);
}

const FieldType unsigned_long_field_type = {
    .name = "unsigned_long",
    .prototype = {.schema = {.column = COLUMN_LONG, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_UNSIGNED},
                  .indexed = true,
                  .doc_values = true},
    .params = (const Param *const[]){&param_index, &param_doc_values, &param_store,
                                     &param_ignore_malformed, &param_null_value, &param_meta,
                                     &param_dimension, &param_metric, NULL},
    .index = unsigned_index,
    .key_range = integer_key_range,
};
