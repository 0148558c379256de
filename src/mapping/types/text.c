/* Analyzed text. */
#include "mapping/fielddata.h"
#include "mapping/types/analyzed.h"
#include "mapping/types/text_parts.h"
#include "mapping/types/tokens.h"

enum { DEFAULT_POSITION_GAP = 100 };

static bool text_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    for (uint32_t size = 2; field->shingles && size <= field->max_shingle_size; size++)
        if (!tokens_index(&field->shingles[size - 2], value->text, sink, err))
            return false;
    return (!field->prefixes || tokens_index(field->prefixes, value->text, sink, err)) &&
           tokens_index(field, value->text, sink, err);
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
