/* The tokens of a query string. */
#pragma once
#include "base/arena.h"

typedef enum LexemeKind {
    LEX_END,
    LEX_INVALID,
    LEX_AND,
    LEX_OR,
    LEX_NOT,
    LEX_PLUS,
    LEX_MINUS,
    LEX_BARE_OPERATOR, /* `+`, `-` or `!` before a blank, which is a word. */
    LEX_OPEN,
    LEX_CLOSE,
    LEX_COLON,
    LEX_STAR,
    LEX_WORD,
    LEX_PREFIX, /* Its only wildcard is a final `*`. */
    LEX_WILDCARD,
    LEX_QUOTED,
    LEX_REGEXP,
    LEX_BOOST,
    LEX_TILDE,
    LEX_RANGE_OPEN,
    LEX_RANGE_CLOSE,
} LexemeKind;

typedef struct Lexeme {
    LexemeKind kind;
    Str text; /* As written, with its quotes and escapes. */
} Lexeme;

/* Both take the next token from `rest`. The second is for the inside of a range, where only blanks,
 * quotes and closing brackets are special. */
Lexeme lex_next(Str *rest);
Lexeme lex_next_in_range(Str *rest);

/* Resolves `\x` and `\uXXXX`. False if an escape is incomplete. */
bool lex_unescape(Arena *arena, Str text, Str *plain);
