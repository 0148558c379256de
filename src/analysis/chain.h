/* The parts of an analyzer: character filters, one tokenizer, then token filters.
 *
 * Each part is a vtable. One with options embeds it as its first member. All are constant. */
#pragma once
#include "analysis/analyzer.h"

/* One text on its way through an analyzer. A part that fails sets `failed` and `err`. */
typedef struct Analysis {
    Arena *arena;
    Error *err;
    int64_t allowance; /* The bytes of tokens and text that parts may still produce. */
    bool failed;
} Analysis;

/* From `filtered` on, a character filter's output lines up with its input from `original` on. */
typedef struct OffsetShift {
    uint32_t filtered, original;
} OffsetShift;

typedef VEC(OffsetShift) OffsetShifts;

typedef struct CharFilter {
    /* Appends to `shifts` in ascending order. */
    Str (*run)(const struct CharFilter *filter, Analysis *run, Str text, OffsetShifts *shifts);
    bool normalizes; /* It may stand in a normalizer. */
    Str name;
} CharFilter;

/* Where a tokenizer puts the pieces of one text. */
typedef struct TokenSink {
    Analysis *run;
    TokenList *tokens;
    const char *text;
    uint32_t position;
    uint32_t max_units; /* The tokenizer's. */
} TokenSink;

/* Longer tokens are cut into pieces. Counted in UTF-16 units, as Elasticsearch counts. */
enum { TOKEN_MAX_UNITS = 255 };

typedef struct Tokenizer {
    void (*run)(const struct Tokenizer *tokenizer, TokenSink *sink, Str text);
    /* Optional. Finds the types that `run` left out for speed. */
    TokenType (*classify)(const Token *token);
    uint32_t max_units;
    /* It cuts `A` as it cuts `a`, so ASCII may be lower-cased first, in one pass over the text. */
    bool ignores_ascii_case;
    Str name;
} Tokenizer;

typedef enum FilterTraits {
    FILTER_NORMALIZES = 1,     /* Its `rewrite` works character by character. */
    FILTER_STEMS = 2,          /* Its `rewrite` skips keywords. */
    FILTER_READS_TYPES = 4,    /* Tokens must be classified. */
    FILTER_MARKS_KEYWORDS = 8, /* It sets `keyword`. */
    FILTER_LOWERCASES = 16,    /* It does to ASCII just what lowercase_ascii does. */
    FILTER_STACKS = 32,        /* It adds tokens, so synonym rules cannot be read through it. */
    FILTER_SPARES_RULES = 64,  /* Synonym rules are read without it. */
    FILTER_SEARCH_ONLY = 128,
} FilterTraits;

/* One of the two functions is enough. If both are set, `rewrite` is only for normalizing. */
typedef struct TokenFilter {
    void (*run)(const struct TokenFilter *filter, Analysis *run, TokenList *tokens);
    Str (*rewrite)(const struct TokenFilter *filter, Analysis *run, Str term);
    unsigned traits;
    Str name;
} TokenFilter;

typedef struct FilterList {
    const TokenFilter *const *items;
    size_t len;
} FilterList;

struct Analyzer {
    struct {
        const CharFilter *const *items;
        size_t len;
    } char_filters;
    const Tokenizer *tokenizer;
    FilterList filters;
    bool classifies;
};

extern const Tokenizer standard_tokenizer, letter_tokenizer, whitespace_tokenizer,
    keyword_tokenizer;
extern const TokenFilter lowercase_filter;

Analysis analysis_begin(Arena *arena, size_t text_len, Error *err);
/* Takes `bytes` from the allowance. False once the run has failed. */
bool analysis_spend(Analysis *run, size_t bytes);
/* For parts that can give more tokens than they take. False once the run has failed. */
bool analysis_emit(Analysis *run, TokenList *out, Token token);
/* An empty list to take the place of `tokens`. */
TokenList analysis_successor(Analysis *run, const TokenList *tokens);
void analysis_filter(Analysis *run, FilterList filters, TokenList *tokens);
const Analyzer *analyzer_append(Arena *arena, const Analyzer *base, const TokenFilter *filter);

/* For tokenizers whose tokens do not overlap. */
static inline void token_sink_add(TokenSink *sink, size_t start, size_t end)
{
    Token token = {.term = {sink->text + start, end - start},
                   .position = sink->position++,
                   .start = (uint32_t)start,
                   .end = (uint32_t)end,
                   .position_length = 1};
    vec_push(sink->run->arena, sink->tokens, token);
}
