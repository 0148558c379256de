/* A completion field keeps one term for each input, spelling and context.
 *
 *   entry   = context?, key, 0, u32 ~weight, input       (big-endian)
 *   context = u8 its place in the mapping + 1, value, 0
 *   key     = the input's tokens, joined by 0x1F if separators are preserved
 *
 * So the completions of a prefix are one run of the term dictionary. */
#pragma once
#include "mapping/field.h"

typedef struct CompletionContext {
    Str name;
    Str path; /* Of a field that gives values too. May be empty. */
    bool is_geo;
    int precision; /* The length of its geohashes. */
} CompletionContext;

typedef struct CompletionField {
    const Analyzer *analyzer, *search_analyzer;
    bool separators, holes;
    size_t max_input_length;
    VEC(CompletionContext) contexts;
} CompletionField;

typedef struct CompletionEntry {
    Str context, key, input; /* The context as `completion_context_head` makes it. */
    uint32_t weight;
} CompletionEntry;

typedef VEC(Str) StrVec;

extern const FieldType completion_field_type;

Str completion_entry_encode(Arena *arena, CompletionEntry entry);
/* A term that is cut short reads as having no weight and no input. */
CompletionEntry completion_entry_decode(Str term, bool has_context);
/* What the entries of a context's value begin with. */
Str completion_context_head(Arena *arena, size_t place, Str value);
/* The place of the named context. */
bool completion_find_context(const CompletionField *field, Str name, size_t *place, Error *err);
/* Adds a key for each path through the tokens. */
bool completion_keys(const CompletionField *field, const TokenList *tokens, Arena *arena,
                     StrVec *keys, Error *err);
