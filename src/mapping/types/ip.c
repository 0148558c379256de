/* IPv4 and IPv6 addresses. Their terms sort as the addresses do, so a block is a term range. */
#include "mapping/types/type.h"
#include "mapping/values/address.h"

static bool ip_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Str term;
    return address_parse(value->text, sink->arena, &term, err) &&
           value_sink_put(sink, field, term, 0, err);
}

static bool ip_match(const Field *field UNUSED, const Json *value, Arena *arena, ValueMatch *match,
                     Error *err)
{
    TermRange *terms = &match->terms;
    match->how = MATCH_TERM_RANGE;
    if (str_find(value->text, '/') != STR_NOT_FOUND)
        return address_parse_block(value->text, arena, &terms->lower, &terms->upper, err);
    bool ok = address_parse(value->text, arena, &terms->lower, err);
    terms->upper = terms->lower;
    return ok;
}

static const Param *const params[] = {
    &param_index,      &param_doc_values, &param_store,     &param_ignore_malformed,
    &param_null_value, &param_meta,       &param_dimension, NULL};

const FieldType ip_field_type = {
    .name = "ip",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_IP},
                  .indexed = true,
                  .doc_values = true},
    .params = params,
    .index = ip_index,
    .term = field_parse_term,
    .match = ip_match,
};
