/* The parts of an analyzer: character filters, one tokenizer, then token filters.
 *
 * Each part is a vtable. One with options embeds it as its first member. All are constant. */
#pragma once
#include "analysis/analyzer.h"

/* From `filtered` on, a character filter's output lines up with its input from `original` on. */
typedef struct OffsetShift {
    uint32_t filtered, original;
} OffsetShift;

typedef VEC(OffsetShift) OffsetShifts;

typedef struct CharFilter {
    /* Appends to `shifts` in ascending order. */
    Str (*run)(const struct CharFilter *filter, Arena *arena, Str text, OffsetShifts *shifts);
} CharFilter;

typedef struct Tokenizer {
    void (*run)(const struct Tokenizer *tokenizer, Arena *arena, Str text, TokenList *tokens);
    /* It cuts `A` as it cuts `a`, so ASCII may be lower-cased first, in one pass over the text. */
    bool ignores_ascii_case;
} Tokenizer;

typedef struct TokenFilter {
    /* Rewrites the tokens from `first` on. */
    void (*run)(const struct TokenFilter *filter, Arena *arena, TokenList *tokens, size_t first);
    /* NULL unless the filter works character by character. */
    Str (*normalize)(const struct TokenFilter *filter, Arena *arena, Str text);
} TokenFilter;

struct Analyzer {
    struct {
        const CharFilter *const *items;
        size_t len;
    } char_filters;
    const Tokenizer *tokenizer;
    struct {
        const TokenFilter *const *items;
        size_t len;
    } filters;
};

extern const Tokenizer standard_tokenizer, letter_tokenizer, whitespace_tokenizer,
    keyword_tokenizer;
extern const TokenFilter lowercase_filter;

/* Longer tokens are cut into pieces. Counted in UTF-16 units, as Elasticsearch counts. */
enum { TOKEN_MAX_UNITS = 255 };

/* Where a tokenizer puts the pieces of one text. */
typedef struct TokenSink {
    Arena *arena;
    TokenList *tokens;
    const char *text;
    uint32_t position;
} TokenSink;

static inline void token_sink_add(TokenSink *sink, size_t start, size_t end)
{
    Token token = {
        {sink->text + start, end - start}, sink->position++, (uint32_t)start, (uint32_t)end};
    vec_push(sink->arena, sink->tokens, token);
}
