/* Stored as a keyword is, with its trigrams in a hidden part. Its queries all have a constant
 * score. */
#include "analysis/unicode.h"
#include "mapping/types/type.h"
#include "mapping/values/trigram.h"

static bool wildcard_match(const Field *field, const Json *value, Arena *arena, ValueMatch *match,
                           Error *err)
{
    match->how = MATCH_TERM_RANGE;
    bool ok = field_parse_term(field, value, arena, &match->terms.lower, err);
    match->terms.upper = match->terms.lower;
    return ok;
}

static bool wildcard_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Str text = value->text;
    if (!keyword_field_type.index(field, value, sink, err))
        return false;
    if (text.len < TRIGRAM_LEN || unicode_prefix_len(text, field->ignore_above) < text.len)
        return true;
    size_t count = text.len - TRIGRAM_LEN + 1;
    FieldValue *values = value_sink_add(sink, field_trigrams(field), count, err);
    if (!values)
        return false;
    text = trigram_fold(text, sink->arena);
    for (size_t i = 0; i < count; i++)
        values[i] = (FieldValue){.term = text.ptr + i, .term_len = TRIGRAM_LEN};
    return true;
}

static void derive_trigrams(Field *field, UNUSED Arena *arena)
{
    field->parts->schema.column = COLUMN_NORM;
    field->parts->schema.omit_norms = true;
}

const Field *field_trigrams(const Field *field)
{
    return field->type == &wildcard_field_type ? field->parts : NULL;
}

const FieldType wildcard_field_type = {
    .name = "wildcard",
    .family = "keyword",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .doc_values = true},
    .params = (const Param *const[]){&param_ignore_above, &param_null_value, &param_meta, NULL},
    .part_names = (const char *const[]){"_trigrams", NULL},
    .derive_parts = derive_trigrams,
    .index = wildcard_index,
    .term = field_parse_term,
    .match = wildcard_match,
};
