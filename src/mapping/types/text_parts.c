#include "mapping/types/text_parts.h"

enum { PREFIX_PART, FIRST_SHINGLE_PART };
enum { SHINGLE_MIN = 2, SHINGLE_MAX = 4, PREFIX_MAX = 20 };

const char *const text_part_names[] = {"_index_prefix", "_index_phrase", NULL};
const char *const as_you_type_part_names[] = {"_index_prefix", "_2gram", "_3gram", "_4gram", NULL};

bool field_indexes_prefix(const Field *field, Str prefix)
{
    size_t length = str_char_count(prefix);
    return field->prefixes && length >= field->min_prefix && length <= field->max_prefix;
}

bool field_is_as_you_type(const Field *field)
{
    return field->type->part_names == as_you_type_part_names;
}

static bool apply_prefixes(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    if (value->type == JSON_NULL)
        return true;
    int min = 2, max = 5;
    if (!json_expect(value, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, value) {
        bool is_min = json_key_is(member, "min_chars");
        if (!is_min && !json_key_is(member, "max_chars"))
            return error_set(err, ERR_MAPPER_PARSING,
                             "unknown parameter [%.*s] in [index_prefixes]", STR_ARG(member->key));
        if (!json_read_int(member, 1, PREFIX_MAX - 1, is_min ? &min : &max, err))
            return false;
    }
    field->min_prefix = (uint32_t)min;
    field->max_prefix = (uint32_t)max;
    return min <= max || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                   "min_chars [%d] must be less than max_chars [%d]", min, max);
}

static bool apply_phrases(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    bool wanted = false;
    bool read = json_read_bool(value, &wanted, err);
    field->max_shingle_size = wanted ? SHINGLE_MIN : 0;
    return read;
}

static bool check_shingle_size(Field *field, const Json *value UNUSED, Arena *arena UNUSED,
                               Error *err)
{
    return (field->max_shingle_size >= SHINGLE_MIN && field->max_shingle_size <= SHINGLE_MAX) ||
           error_set(err, ERR_MAPPER_PARSING,
                     "[max_shingle_size] must be at least [%d] and at most [%d], got [%u]",
                     SHINGLE_MIN, SHINGLE_MAX, field->max_shingle_size);
}

const Param param_index_prefixes = {"index_prefixes", PARAM_ANY, "null", .apply = apply_prefixes};
const Param param_index_phrases = {"index_phrases", PARAM_BOOL, "false", .apply = apply_phrases};
const Param param_max_shingle_size = {"max_shingle_size", PARAM_COUNT, "3",
                                      .member = offsetof(Field, max_shingle_size),
                                      .apply = check_shingle_size};

bool text_check_parts(const Field *field, Error *err)
{
    if (field->type->part_names != text_part_names)
        return true;
    if (!field->indexed && (field->max_prefix || field->max_shingle_size))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot set %s on unindexed field [%.*s]",
                         field->max_prefix ? "index_prefixes" : "index_phrases",
                         STR_ARG(field->path));
    return !field->max_shingle_size || field->schema.postings == POSTINGS_POSITIONS ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Cannot set index_phrases on field [%.*s] if positions are not enabled",
                     STR_ARG(field->path));
}

static Field *derive_part(Field *field, size_t index)
{
    Field *part = &field->parts[index];
    FieldSchema schema = part->schema;
    *part = *field;
    part->schema = schema;
    part->prefixes = part->shingles = NULL;
    part->stored = false;
    part->copy_to = (StrList){0};
    return part;
}

static void derive_shingles(Field *field, Arena *arena)
{
    for (uint32_t size = SHINGLE_MIN; size <= field->max_shingle_size; size++) {
        Field *part = derive_part(field, FIRST_SHINGLE_PART + size - SHINGLE_MIN);
        part->analyzer = analyzer_with_shingles(arena, field->analyzer, size, false);
        part->search_analyzer = part->quote_analyzer =
            analyzer_with_shingles(arena, field->search_analyzer, size, false);
        field->shingles = &field->parts[FIRST_SHINGLE_PART];
    }
}

static Field *derive_prefixes(Field *field, const Analyzer *words, bool keep_whole, Arena *arena)
{
    Field *part = derive_part(field, PREFIX_PART);
    part->schema.omit_norms = true;
    part->analyzer =
        analyzer_with_edge_ngrams(arena, words, field->min_prefix, field->max_prefix, keep_whole);
    field->prefixes = part;
    return part;
}

void text_derive_parts(Field *field, Arena *arena)
{
    derive_shingles(field, arena);
    if (field->max_prefix)
        derive_prefixes(field, field->analyzer, false, arena);
}

void as_you_type_derive_parts(Field *field, Arena *arena)
{
    if (!field->indexed)
        return;
    field->min_prefix = 1;
    field->max_prefix = PREFIX_MAX;
    derive_shingles(field, arena);
    uint32_t size = field->max_shingle_size;
    Field *prefixes = derive_prefixes(
        field, analyzer_with_shingles(arena, field->analyzer, size, true), true, arena);
    prefixes->search_analyzer = field->shingles[size - SHINGLE_MIN].search_analyzer;
    for (uint32_t i = 0; i < size; i++) {
        Field *part = &field->parts[i];
        part->path =
            arena_format(arena, "%.*s.%s", STR_ARG(field->path), as_you_type_part_names[i]);
        part->prefixes = prefixes;
    }
}
