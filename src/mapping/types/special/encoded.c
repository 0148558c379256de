/* binary and version: one term for a value, which the field's format encodes. */
#include "mapping/types/type.h"

static bool encoded_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Str term;
    if (!field->indexed && !field->doc_values)
        return true;
    if (!value_parse_term(&field->format, value, sink->arena, &term, err))
        return false;
    return term.len > TERM_MAX_BYTES ? value_sink_refuse_term(field, term, err)
                                     : value_sink_put(sink, field, term, 0, err);
}

static size_t encoded_fetch(const FieldFetch *fetch UNUSED, const Json *value,
                            Arena *scratch UNUSED, JsonWriter *out)
{
    json_string(out, value->text);
    return 1;
}

static const Param doc_values = {"doc_values", PARAM_BOOL, "false",
                                 .member = offsetof(Field, doc_values)};

const FieldType binary_field_type = {
    .name = "binary",
    .prototype = {.schema = {.column = COLUMN_ORDINAL}, .format = {.kind = VALUE_BINARY}},
    .params = (const Param *const[]){&param_store, &doc_values, &param_meta, NULL},
    .index = encoded_index,
    .fetch = encoded_fetch,
};

const FieldType version_field_type = {
    .name = "version",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_VERSION},
                  .indexed = true,
                  .doc_values = true},
    .params = (const Param *const[]){&param_meta, NULL},
    .index = encoded_index,
    .term = field_parse_term,
    .fetch = encoded_fetch,
};
