/* A field's trigram part has a term for every three bytes in a row of each value, once that is
 * folded. So one index serves patterns with and without case. */
#pragma once
#include "mapping/field.h"

enum { TRIGRAM_LEN = 3 };

/* NULL for a field without one. */
const Field *field_trigrams(const Field *field);

static inline Str trigram_fold(Str text, Arena *arena)
{
    char *folded = arena_alloc_raw(arena, text.len);
    for (size_t i = 0; i < text.len; i++)
        folded[i] = (char)(text.ptr[i] | (text.ptr[i] >= 'A' && text.ptr[i] <= 'Z' ? 0x20 : 0));
    return (Str){folded, text.len};
}
