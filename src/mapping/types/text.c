/* Analyzed text. Positions run on through all of a document's values, with a gap after each. */
#include "mapping/fielddata.h"
#include "mapping/types/analyzed.h"
#include "mapping/types/text_parts.h"

enum { POSITION_MAX = INT32_MAX - 128, DEFAULT_POSITION_GAP = 100 };

static bool index_tokens(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (!field->indexed)
        return value_sink_put(sink, field, STR_NONE, 0, err);
    if (!value_sink_analyze(sink, field->analyzer, value->text, err))
        return false;
    const Token *tokens = sink->tokens.items;
    size_t count = sink->tokens.len;
    uint32_t *next_position = value_sink_position(sink, field), first = *next_position;
    uint64_t end = (uint64_t)first +
                   MAX(sink->tokens.end_position, count ? tokens[count - 1].position + 1 : 0);
    *next_position = (uint32_t)MIN(end + field->position_gap, (uint64_t)POSITION_MAX + 1);
    if (count == 0)
        return value_sink_put(sink, field, STR_NONE, 0, err);
    if (end > (uint64_t)POSITION_MAX + 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "position is too large for field '%.*s': max allowed position is %d",
                         STR_ARG(field->schema.name), POSITION_MAX);
    FieldValue *values = value_sink_add(sink, field, count, err);
    for (size_t i = 0; values && i < count; i++) {
        Str term = tokens[i].term;
        if (UNLIKELY(term.len > TERM_MAX_BYTES))
            return value_sink_refuse_term(field, term, err);
        values[i] = (FieldValue){term.ptr, (uint32_t)term.len, first + tokens[i].position, 0};
    }
    return values;
}

static bool text_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    for (uint32_t size = 2; field->shingles && size <= field->max_shingle_size; size++)
        if (!index_tokens(&field->shingles[size - 2], value, sink, err))
            return false;
    return (!field->prefixes || index_tokens(field->prefixes, value, sink, err)) &&
           index_tokens(field, value, sink, err);
}

static bool refuse_true(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    bool wanted = false;
    return json_read_bool(value, &wanted, err) &&
           (!wanted || error_set(err, ERR_MAPPER_PARSING,
                                 "[%.*s] is not supported on field [%.*s] of type [%s]: sort and "
                                 "aggregate on a keyword field",
                                 STR_ARG(value->key), STR_ARG(field->path), field->type->name));
}

static bool apply_search_analyzer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return field_find_analyzer(field, value, &field->search_analyzer, err);
}

static bool apply_quote_analyzer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return field_find_analyzer(field, value, &field->quote_analyzer, err);
}

static bool apply_index_options(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    /* Offsets are not kept: analyzing the source again gives them. */
    static const char *const names[] = {"docs", "freqs", "positions", "offsets"};
    static const PostingsDetail details[] = {POSTINGS_DOCS, POSTINGS_FREQS, POSTINGS_POSITIONS,
                                             POSTINGS_POSITIONS};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_is(value->text, names[i])) {
            field->schema.postings = details[i];
            return true;
        }
    }
    return error_set(err, ERR_MAPPER_PARSING,
                     "Unknown value [%.*s] for field [index_options] - accepted values are "
                     "[positions, docs, freqs, offsets]",
                     STR_ARG(value->text));
}

/* Nothing is kept for these either. */
static bool check_term_vector(Field *field UNUSED, const Json *value, Arena *arena UNUSED,
                              Error *err)
{
    static const char *const names[] = {"no",
                                        "yes",
                                        "with_positions",
                                        "with_offsets",
                                        "with_positions_offsets",
                                        "with_positions_payloads",
                                        "with_positions_offsets_payloads"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(value->text, names[i]))
            return true;
    return error_set(err, ERR_MAPPER_PARSING, "Unknown value [%.*s] for field [term_vector]",
                     STR_ARG(value->text));
}

static bool text_finish(Field *field, Error *err)
{
    if (!field_settle_analyzers(field, err) || !text_check_parts(field, err))
        return false;
    if (field_has_fielddata(field) && !field->indexed)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot enable fielddata on a [text] field that is not indexed: [%.*s]",
                         STR_ARG(field->path));
    return !field_param_text(field, "position_increment_gap").len ||
           field->schema.postings == POSTINGS_POSITIONS ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Cannot set position_increment_gap on field [%.*s] without positions enabled",
                     STR_ARG(field->schema.name));
}

static const Param index_options = {"index_options", PARAM_STRING, "\"positions\"",
                                    .apply = apply_index_options};
static const Param term_vector = {"term_vector", PARAM_STRING, "\"no\"",
                                  .apply = check_term_vector};
static const Param norms = {"norms", PARAM_BOOL, "true", PARAM_CAN_TURN_OFF,
                            .member = offsetof(Field, norms)};
static const Param search_analyzer = {"search_analyzer", PARAM_STRING, "null", PARAM_UPDATABLE,
                                      .apply = apply_search_analyzer};
static const Param quote_analyzer = {"search_quote_analyzer", PARAM_STRING, "null", PARAM_UPDATABLE,
                                     .apply = apply_quote_analyzer};
static const Param position_gap = {"position_increment_gap", PARAM_COUNT, "100",
                                   .member = offsetof(Field, position_gap)};
static const Param fielddata = {"fielddata", PARAM_BOOL, "false", .change = PARAM_UPDATABLE};
static const Param no_doc_values = {"doc_values", PARAM_BOOL, "false", .apply = refuse_true};

static const Param *const params[] = {&param_index,
                                      &param_store,
                                      &index_options,
                                      &term_vector,
                                      &norms,
                                      &param_analyzer,
                                      &search_analyzer,
                                      &quote_analyzer,
                                      &position_gap,
                                      &param_index_prefixes,
                                      &param_index_phrases,
                                      &fielddata,
                                      &param_eager_global_ordinals,
                                      &param_similarity,
                                      &param_meta,
                                      NULL};

static const Param *const as_you_type_params[] = {&param_index,
                                                  &param_store,
                                                  &no_doc_values,
                                                  &param_max_shingle_size,
                                                  &index_options,
                                                  &term_vector,
                                                  &norms,
                                                  &param_analyzer,
                                                  &search_analyzer,
                                                  &quote_analyzer,
                                                  &param_similarity,
                                                  &param_meta,
                                                  NULL};
static const Param *const match_only_params[] = {&param_meta, NULL};

#define TEXT_TYPE(...)                                                               \
    .prototype = {.schema = {.column = COLUMN_NORM, .postings = POSTINGS_POSITIONS}, \
                  .format = {.kind = VALUE_STRING},                                  \
                  .indexed = true,                                                   \
                  .position_gap = DEFAULT_POSITION_GAP,                              \
                  __VA_ARGS__},                                                      \
    .finish = text_finish, .index = text_index, .term = field_parse_term

const FieldType text_field_type = {
    .name = "text",
    .params = params,
    .part_names = text_part_names,
    .derive_parts = text_derive_parts,
    TEXT_TYPE(.norms = true),
};

const FieldType search_as_you_type_field_type = {
    .name = "search_as_you_type",
    .params = as_you_type_params,
    .part_names = as_you_type_part_names,
    .derive_parts = as_you_type_derive_parts,
    TEXT_TYPE(.norms = true, .max_shingle_size = 3),
};

/* It keeps positions, so that a phrase need not read the source. */
const FieldType match_only_text_field_type = {
    .name = "match_only_text",
    .family = "text",
    .params = match_only_params,
    TEXT_TYPE(.match_only = true),
};
