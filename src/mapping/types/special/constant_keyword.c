/* A keyword that every document has, with the value that the mapping gives. */
#include "mapping/types/type.h"

/* The document's walk stores the value, whether the source has it or not. */
static bool constant_index(const Field *field, const Json *value, ValueSink *sink UNUSED,
                           Error *err)
{
    return (field->constant.ptr && str_equals(field->constant, value->text)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[constant_keyword] field [%.*s] only accepts values that are equal to the "
                     "value defined in the mappings [%.*s], but got [%.*s]",
                     STR_ARG(field->path), STR_ARG(field->constant), STR_ARG(value->text));
}

static size_t constant_fetch(const FieldFetch *fetch, const Json *value UNUSED,
                             Arena *scratch UNUSED, JsonWriter *out)
{
    if (fetch->field->constant.ptr)
        json_string(out, fetch->field->constant);
    return fetch->field->constant.ptr != NULL;
}

static bool apply_value(Field *field, const Json *value, Arena *arena, Error *err)
{
    field->constant = arena_copy_str(arena, value->text);
    return value->text.len <= TERM_MAX_BYTES || value_sink_refuse_term(field, value->text, err);
}

static const Param value = {"value", PARAM_STRING, "null", PARAM_SET_ONCE, .apply = apply_value};

const FieldType constant_keyword_field_type = {
    .name = "constant_keyword",
    .family = "keyword",
    .prototype = {.schema = {.column = COLUMN_ORDINAL},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .doc_values = true,
                  .is_constant = true},
    .params = (const Param *const[]){&value, &param_meta, NULL},
    .index = constant_index,
    .term = field_parse_term,
    .fetch = constant_fetch,
};
