/* A dissect pattern: keys such as `%{name}` between fixed delimiters. It never backtracks. Constant
 * once compiled, and shared between threads. */
#pragma once
#include "base/vec.h"

enum { DISSECT_MAX_KEYS = 4096 };

typedef struct DissectKey {
    Str delimiter;      /* What follows it. Only the last may have none. */
    bool skips_padding; /* `->` */
} DissectKey;

/* A field of the result. Its value is the text of its parts, joined. */
typedef struct DissectField {
    Str name;
    int32_t name_key; /* The key whose text names the field instead, or -1. */
    VEC(uint32_t) parts;
} DissectField;

typedef struct Dissect {
    Str pattern, prefix;
    VEC(DissectKey) keys;
    VEC(DissectField) fields;
} Dissect;

/* `dissect` is zeroed, and will point into `pattern`. */
bool dissect_compile(Dissect *dissect, Str pattern, Arena *arena, Error *err);
/* Fills in a slice of `text` for each key. False if it does not match. */
bool dissect_match(const Dissect *dissect, Str text, Str *values);
