/* The values of a field as one text, with one separating character between them. Highlighting
 * measures in UTF-16 units, as Elasticsearch does; for ASCII these are the bytes. */
#pragma once
#include "analysis/analyzer.h"

/* From `start` up to but without `end`. */
typedef struct Span {
    uint32_t start, end;
} Span;

typedef struct HighlightText {
    Str bytes;
    uint32_t length;
    VEC(Span) values;
    uint32_t *units_by_block; /* Private. NULL for ASCII. */
} HighlightText;

/* `values` is not empty. */
HighlightText highlight_text_of(const Str *values, size_t count, Arena *arena);

uint32_t text_units_before(const HighlightText *text, uint32_t byte);
/* Where the character that holds `unit` begins. */
uint32_t text_byte_at(const HighlightText *text, uint32_t unit);
Str text_slice(const HighlightText *text, Span span);
/* The value that holds `unit`, or that it follows. */
Span text_value_at(const HighlightText *text, uint32_t unit);

/* The tokens of all values, with byte offsets in the whole text and `gap` positions between values.
 * Without an analyzer, each value is a token. Tokens that start past `limit` are left out: within
 * their value if `limit_each`, or else within the whole text. */
typedef struct TextAnalysis {
    const Analyzer *analyzer;
    uint32_t gap;
    uint32_t limit;
    bool limit_each;
} TextAnalysis;

bool text_analyze(const HighlightText *text, TextAnalysis how, Arena *arena, TokenList *tokens,
                  Error *err);
