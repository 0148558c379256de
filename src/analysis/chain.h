/* The parts of an analyzer: character filters, one tokenizer, then token filters.
 *
 * Each part is a vtable. One with options embeds it as its first member. All are constant. */
#pragma once
#include "analysis/analyzer.h"
#include "base/regex.h"

/* One text on its way through an analyzer. A part that fails sets `failed` and `err`. */
typedef struct Analysis {
    Arena *arena;
    Error *err;
    Str text;          /* What offsets refer to. */
    int64_t allowance; /* The bytes of tokens and text that parts may still produce. */
    bool failed;
    bool tokenizer_lowercases; /* Beyond ASCII, in place of the first filter. */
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
    bool can_lowercase;  /* It obeys Analysis.tokenizer_lowercases. */
    bool ends_at_spaces; /* It starts afresh after a space or a line feed. */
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
    FILTER_BRANCHES = 256, /* It gives paths of several words side by side. */
    FILTER_HAS_PAYLOADS = 512,
    FILTER_TOKEN_BY_TOKEN =
        1024, /* Its `run` changes or drops each token without regard to others. */
} FilterTraits;

/* One of the two functions is enough. If both are set, `rewrite` is only for normalizing. */
typedef struct TokenFilter {
    void (*run)(const struct TokenFilter *filter, Analysis *run, TokenList *tokens);
    Str (*rewrite)(const struct TokenFilter *filter, Analysis *run, Str term);
    unsigned traits;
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
    bool classifies, has_position_gap;
    uint32_t position_gap;
    /* A built-in analyzer's parts have no names. */
    const Str *char_filter_names, *filter_names;
    Str tokenizer_name;
};

extern const Tokenizer standard_tokenizer, letter_tokenizer, whitespace_tokenizer,
    keyword_tokenizer;
extern const TokenFilter lowercase_filter;

Analysis analysis_begin(Arena *arena, Str text, Error *err);
/* Takes `bytes` from the allowance. False once the run has failed. */
bool analysis_spend(Analysis *run, size_t bytes);
/* For parts that can give more tokens than they take. False once the run has failed. */
bool analysis_emit(Analysis *run, TokenList *out, Token token);
/* An empty list to take the place of `tokens`. */
TokenList analysis_successor(Analysis *run, const TokenList *tokens);
void analysis_filter(Analysis *run, FilterList filters, TokenList *tokens);
const Analyzer *analyzer_append(Arena *arena, const Analyzer *base, const TokenFilter *filter,
                                Str name);
/* Frees `text` and returns its content, which is paid for from the allowance. */
Str analysis_keep(Analysis *run, Buf *text);
/* The offset in the text of each byte of a token's term, and of its end. NULL if filters have made
 * the term longer or shorter. */
const uint32_t *analysis_term_offsets(Analysis *run, const Token *token);
/* Moves to the next match. False at the end, or once the run has failed. */
bool analysis_find(Analysis *run, RegexMatcher *matcher);

/* Notes that a character filter, having written `filtered` bytes, goes on at `original`. */
static inline void offsets_shift(Analysis *run, OffsetShifts *shifts, size_t filtered,
                                 size_t original)
{
    vec_push(run->arena, shifts, (OffsetShift){(uint32_t)filtered, (uint32_t)original});
}

/* By how much a token's position exceeds that of the one before it, or -1. */
static inline uint32_t token_increment(const TokenList *tokens, const Token *token)
{
    return token->position - (token == tokens->items ? UINT32_MAX : token[-1].position);
}

/* For filters that lay positions out afresh: emits `token` that far after the last in `out`. */
bool analysis_emit_after(Analysis *run, TokenList *out, Token token, uint32_t increment);
/* Puts `out` in the place of `tokens`, with as many final holes. */
void analysis_replace(TokenList *tokens, TokenList out);

/* For tokenizers whose tokens may overlap. False once the run has failed. */
bool token_sink_emit(TokenSink *sink, Str term, size_t start, size_t end);

/* In a full list. When the budget refuses, the run has failed. */
bool analysis_make_room(Analysis *run, TokenList *out);

static inline bool analysis_push(Analysis *run, TokenList *out, Token token)
{
    if (UNLIKELY(out->len == out->capacity) && !analysis_make_room(run, out))
        return false;
    out->items[out->len++] = token;
    return true;
}

/* For tokenizers whose tokens do not overlap. */
static inline void token_sink_add(TokenSink *sink, size_t start, size_t end)
{
    TokenList *out = sink->tokens;
    uint32_t position = sink->position++;
    if (UNLIKELY(out->len == out->capacity) && !analysis_make_room(sink->run, out))
        return;
    /* In place: copying a token that was just put together would wait for its stores. */
    Token *token = &out->items[out->len++];
    token->term = (Str){sink->text + start, end - start};
    token->position = position;
    token->start = (uint32_t)start;
    token->end = (uint32_t)end;
    token->position_length = 1;
    token->type = TOKEN_WORD;
    token->keyword = false;
}
