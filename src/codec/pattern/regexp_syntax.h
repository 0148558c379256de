/* A regular expression as a tree.
 *
 *   union        = intersection ("|" intersection)*
 *   intersection = repeat+ ("&" repeat+)*
 *   repeat       = "~"* atom ("?" | "*" | "+" | "{n}" | "{n,}" | "{n,m}")*
 *   atom         = char | "." | "#" | "@" | "[" class "]" | '"' text '"' | "(" union? ")" | "<n-m>"
 */
#pragma once
#include "codec/pattern/regexp.h"

enum { REGEXP_MAX_DEPTH = 200, REGEXP_LAST_CHAR = 0x10ffff };
#define REGEXP_UNBOUNDED UINT32_MAX

typedef enum RegexpKind {
    REGEXP_CHARS, /* One character of the ranges. */
    REGEXP_SEQUENCE,
    REGEXP_EITHER,
    REGEXP_BOTH,
    REGEXP_NOT,
    REGEXP_REPEAT,
    REGEXP_NUMBER,
} RegexpKind;

typedef struct CharRange {
    uint32_t first, last;
} CharRange;

typedef struct Regexp {
    RegexpKind kind;
    unsigned height;
    VEC(struct Regexp *) parts;
    VEC(CharRange) ranges;
    uint32_t min, max; /* Of repeats, or of the number. */
    uint32_t digits;   /* Of the number; 0 for any. */
} Regexp;

const Regexp *regexp_parse(Arena *arena, Str pattern, RegexpOptions options, Error *err);
