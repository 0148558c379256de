/* Text to tokens. An analyzer is constant and shared between threads. */
#pragma once
#include "base/settings.h"
#include "base/vec.h"

#define TOKEN_TYPES(X)                            \
    X(TOKEN_WORD, "word")                         \
    X(TOKEN_ALPHANUM, "<ALPHANUM>")               \
    X(TOKEN_NUM, "<NUM>")                         \
    X(TOKEN_SOUTHEAST_ASIAN, "<SOUTHEAST_ASIAN>") \
    X(TOKEN_IDEOGRAPHIC, "<IDEOGRAPHIC>")         \
    X(TOKEN_HIRAGANA, "<HIRAGANA>")               \
    X(TOKEN_KATAKANA, "<KATAKANA>")               \
    X(TOKEN_HANGUL, "<HANGUL>")                   \
    X(TOKEN_EMOJI, "<EMOJI>")                     \
    X(TOKEN_URL, "<URL>")                         \
    X(TOKEN_EMAIL, "<EMAIL>")                     \
    X(TOKEN_APOSTROPHE, "<APOSTROPHE>")           \
    X(TOKEN_ACRONYM, "<ACRONYM>")                 \
    X(TOKEN_COMPANY, "<COMPANY>")                 \
    X(TOKEN_HOST, "<HOST>")                       \
    X(TOKEN_CJ, "<CJ>")                           \
    X(TOKEN_SINGLE, "<SINGLE>")                   \
    X(TOKEN_DOUBLE, "<DOUBLE>")                   \
    X(TOKEN_SYNONYM, "SYNONYM")                   \
    X(TOKEN_SHINGLE, "shingle")                   \
    X(TOKEN_GRAM, "gram")                         \
    X(TOKEN_FINGERPRINT, "fingerprint")

typedef enum TokenType {
#define X(type, name) type,
    TOKEN_TYPES(X)
#undef X
        TOKEN_TYPE_COUNT
} TokenType;

/* An edge of the token graph, from node `position` to node `position + position_length`. */
typedef struct Token {
    Str term; /* Points into the text, the arena or the analyzer. */
    uint32_t position;
    uint32_t start, end;      /* Byte offsets in the text, before any character filter. */
    uint16_t position_length; /* At least 1. */
    /* A TokenType. Kinds of word are told apart only for `_analyze` and filters that ask. */
    uint8_t type;
    bool keyword; /* Stemmers leave it alone. */
} Token;

/* A VEC. Positions never fall, and a removed word leaves a hole. */
typedef struct TokenList {
    Token *items;
    size_t len;
    size_t capacity;
    uint32_t end_position; /* Past the last position of the latest text, final holes included. */
} TokenList;

typedef struct Analyzer Analyzer;

/* A built-in analyzer, or NULL. */
const Analyzer *analyzer_builtin(Str name);
/* Appends the tokens of `text`, which is UTF-8, with positions from 0. Fails on a runaway pattern,
 * on output out of all proportion to the text, or when the arena's budget refuses. */
bool analyzer_run(const Analyzer *analyzer, Arena *arena, Str text, TokenList *tokens, Error *err);
/* Only the steps that work on characters, such as lower-casing: for prefixes and range ends. */
bool analyzer_normalize(const Analyzer *analyzer, Arena *arena, Str *text, Error *err);

/* `base`, then only shingles of `size` words joined by spaces, each at its first word's position.
 * A hole reads as an empty word. With `pad_end`, so does what follows the text. */
const Analyzer *analyzer_with_shingles(Arena *arena, const Analyzer *base, uint32_t size,
                                       bool pad_end);
/* `base`, then each token's prefixes of `min` to `max` characters. With `keep_original`, also the
 * token itself if its length is outside those. */
const Analyzer *analyzer_with_edge_ngrams(Arena *arena, const Analyzer *base, uint32_t min,
                                          uint32_t max, bool keep_original);

const char *token_type_name(TokenType type);
