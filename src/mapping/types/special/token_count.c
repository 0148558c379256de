/* An integer that counts the positions of a text. */
#include "mapping/types/analyzed.h"

static bool token_count_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (value == field->null_value)
        return integer_field_type.index(field, value, sink, err);
    if (!value_sink_analyze(sink, field->counter, value->text, err))
        return false;
    const TokenList *tokens = &sink->tokens;
    int64_t count = tokens->end_position;
    if (!field->counts_holes) {
        count = 0;
        for (size_t i = 0; i < tokens->len; i++)
            count += i == 0 || tokens->items[i].position != tokens->items[i - 1].position;
    }
    return value_sink_put(sink, field, STR_NONE, count, err);
}

static bool token_count_range(const Field *field, const RangeSpec *spec, Arena *arena,
                              KeyRange *range, Error *err)
{
    return integer_field_type.key_range(field, spec, arena, range, err);
}

static bool apply_analyzer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return field_find_analyzer(field, value, &field->counter, err);
}

static bool token_count_finish(Field *field, Error *err)
{
    return field->counter ||
           error_set(err, ERR_MAPPER_PARSING, "Analyzer must be set for field [%.*s] but wasn't.",
                     STR_ARG(field->path));
}

static const Param analyzer = {"analyzer", PARAM_STRING, "null", PARAM_UPDATABLE,
                               .apply = apply_analyzer};
static const Param increments = {"enable_position_increments", PARAM_BOOL, "true",
                                 .member = offsetof(Field, counts_holes)};
static const Param *const params[] = {&analyzer,         &increments,  &param_index,
                                      &param_doc_values, &param_store, &param_null_value,
                                      &param_meta,       NULL};

const FieldType token_count_field_type = {
    .name = "token_count",
    .prototype = {.schema = {.column = COLUMN_LONG, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_LONG},
                  .indexed = true,
                  .doc_values = true,
                  .coerce = true,
                  .counts_holes = true},
    .params = params,
    .finish = token_count_finish,
    .index = token_count_index,
    .key_range = token_count_range,
};
