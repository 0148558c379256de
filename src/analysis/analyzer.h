/* Text to tokens. An analyzer is constant and shared between threads. */
#pragma once
#include "base/settings.h"
#include "base/vec.h"

typedef struct Token {
    Str term; /* Points into the text or the arena. */
    uint32_t position;
    uint32_t start, end; /* Byte offsets in the text. */
} Token;

typedef VEC(Token) TokenList;

typedef struct Analyzer Analyzer;

/* A built-in analyzer, or NULL. */
const Analyzer *analyzer_builtin(Str name);
/* Appends the tokens of `text`, which is UTF-8, with positions from 0. */
void analyzer_run(const Analyzer *analyzer, Arena *arena, Str text, TokenList *tokens);
/* Only the steps that work on characters, such as lower-casing: for prefixes and range ends. */
Str analyzer_normalize(const Analyzer *analyzer, Arena *arena, Str text);
