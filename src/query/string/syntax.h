/* A query string as a tree, which knows no index.
 *
 *   group  = (words | [AND | OR] [+ | - | NOT] clause)+
 *   clause = [field ":"] (word ["~" edits] | prefix | wildcard | "/" regexp "/"
 *            | phrase ["~" slop] | range | "(" group ")") ["^" boost]
 *   range  = ("[" | "{") bound "TO" bound ("]" | "}")
 *
 * `words` are two or more plain words that no operator touches. They are analyzed together. */
#pragma once
#include "query/field/fuzziness.h"

enum { SYNTAX_MAX_DEPTH = 100 };

typedef enum SyntaxKind {
    SYNTAX_GROUP,
    SYNTAX_WORD,
    SYNTAX_WORDS,
    SYNTAX_PHRASE,
    SYNTAX_PREFIX,
    SYNTAX_WILDCARD,
    SYNTAX_REGEXP,
    SYNTAX_FUZZY,
    SYNTAX_RANGE,
} SyntaxKind;

typedef enum Joiner { JOIN_NONE, JOIN_AND, JOIN_OR } Joiner;
typedef enum Modifier { MODIFIER_NONE, MODIFIER_REQUIRED, MODIFIER_PROHIBITED } Modifier;

typedef struct Syntax {
    SyntaxKind kind;
    Joiner joiner; /* To the clause before. */
    Modifier modifier;
    float boost;
    Str field; /* Its own or its group's. `ptr` is NULL for the default fields. */
    Str text;  /* Unescaped, unless it is a pattern. A prefix has no `*`. */
    int slop;  /* -1 when not given. */
    Fuzziness fuzziness;
    Str lower, upper; /* `ptr` is NULL for open. */
    bool include_lower, include_upper;
    VEC(struct Syntax *) clauses;
} Syntax;

/* A group, which is empty for a blank string. Adds its leaves to `leaf_count`, up to the limit. */
const Syntax *syntax_parse(Arena *arena, Str text, size_t *leaf_count, Error *err);
