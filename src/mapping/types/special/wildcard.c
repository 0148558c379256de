/* Stored as a keyword is. Its queries all have a constant score. */
#include "mapping/types/type.h"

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
    return keyword_field_type.index(field, value, sink, err);
}

const FieldType wildcard_field_type = {
    .name = "wildcard",
    .family = "keyword",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .doc_values = true},
    .params = (const Param *const[]){&param_ignore_above, &param_null_value, &param_meta, NULL},
    .index = wildcard_index,
    .term = field_parse_term,
    .match = wildcard_match,
};
