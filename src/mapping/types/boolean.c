/* A boolean has a key, 0 or 1, for its column, and a term, F or T, for scoring. */
#include "mapping/types/type.h"

static Str term_of(bool truth)
{
    return truth ? STR("T") : STR("F");
}

static bool boolean_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    bool truth = value->type == JSON_BOOL ? value->boolean : str_is(value->text, "true");
    if (value->type != JSON_BOOL && !truth && value->text.len && !str_is(value->text, "false"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Failed to parse value [%.*s] as only [true] or [false] are allowed.",
                         STR_ARG(value->text));
    return value_sink_put(sink, field, field->indexed ? term_of(truth) : STR_NONE, truth, err);
}

static bool boolean_key_range(const Field *field UNUSED, const RangeSpec *spec, Arena *arena UNUSED,
                              KeyRange *range, Error *err)
{
    bool lower = false, upper = true;
    if ((spec->lower && !value_parse_boolean(spec->lower, &lower, err)) ||
        (spec->upper && !value_parse_boolean(spec->upper, &upper, err)))
        return false;
    *range = (KeyRange){lower + (spec->lower && !spec->include_lower),
                        upper - (spec->upper && !spec->include_upper)};
    return true;
}

static bool boolean_term(const Field *field UNUSED, const Json *value, Arena *arena UNUSED,
                         Str *term, Error *err)
{
    bool truth;
    bool ok = value_parse_boolean(value, &truth, err);
    *term = term_of(truth);
    return ok;
}

static const Param *const params[] = {
    &param_index,      &param_doc_values, &param_store,     &param_ignore_malformed,
    &param_null_value, &param_meta,       &param_dimension, NULL};

const FieldType boolean_field_type = {
    .name = "boolean",
    .prototype = {.schema = {.column = COLUMN_LONG, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_BOOLEAN},
                  .indexed = true,
                  .doc_values = true},
    .params = params,
    .index = boolean_index,
    .key_range = boolean_key_range,
    .term = boolean_term,
};
