#pragma once
#include "script/syntax/tree.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_SYMBOL,
    TOKEN_LITERAL, /* A number, a string or a regular expression. */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t offset;
    Str text;
    ScriptValue value;
    bool needs_minus; /* It is 2^31 or 2^63, and its value the negative of that. */
} Token;

/* The tokens, up to a TOKEN_END, in `scratch`; their values are in the script's arena. */
const Token *script_tokenize(Script *script, Arena *scratch, Error *err);
