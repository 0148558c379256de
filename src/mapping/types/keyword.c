/* A keyword's value is one term, as given or normalized. */
#include "analysis/unicode.h"
#include "mapping/types/analyzed.h"

static bool keyword_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Str term = value->text;
    if (unicode_prefix_len(term, field->ignore_above) < term.len)
        return value_sink_ignore(sink, field, err);
    /* Only the source is read for such a field, as for the raw copy of an event. */
    if (UNLIKELY(!field->indexed && !field->doc_values) &&
        (!field->stored || term.len > TERM_MAX_BYTES))
        return true;
    if (field->normalizer && !field_normalize(field, sink->arena, &term, err))
        return false;
    if (UNLIKELY(term.len > TERM_MAX_BYTES))
        return value_sink_refuse_term(field, term, err);
    return value_sink_put(sink, field, term.len ? term : STR(""), 0, err);
}

static bool keyword_term(const Field *field, const Json *value, Arena *arena, Str *term, Error *err)
{
    return field_parse_term(field, value, arena, term, err) &&
           field_normalize(field, arena, term, err);
}

/* A keyword keeps neither frequencies nor lengths. */
static bool refuse_unless(Str supported, const Field *field, const Json *value, Error *err)
{
    return str_equals(value->text, supported) ||
           error_set(err, ERR_MAPPER_PARSING,
                     "[%.*s] of [%.*s] is not supported on mapper [%.*s] of type [keyword]",
                     STR_ARG(value->key), STR_ARG(value->text), STR_ARG(field->schema.name));
}

static bool apply_index_options(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return refuse_unless(STR("docs"), field, value, err);
}

static bool apply_norms(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return refuse_unless(STR("false"), field, value, err);
}

static const Param index_options = {"index_options", PARAM_STRING, "\"docs\"",
                                    .apply = apply_index_options};
static const Param norms = {"norms", PARAM_BOOL, "false", .apply = apply_norms};

static const Param *const params[] = {&param_index,
                                      &param_doc_values,
                                      &param_store,
                                      &param_null_value,
                                      &param_eager_global_ordinals,
                                      &param_ignore_above,
                                      &index_options,
                                      &norms,
                                      &param_normalizer,
                                      &param_similarity,
                                      &param_meta,
                                      &param_dimension,
                                      NULL};

const FieldType keyword_field_type = {
    .name = "keyword",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .doc_values = true,
                  .ignore_above = INT32_MAX},
    .params = params,
    .index = keyword_index,
    .term = keyword_term,
};
