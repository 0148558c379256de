/* A set of characters, made of named kinds and single ones. */
#pragma once
#include "base/arena.h"
#include <unicode/uset.h>

typedef struct CharClass {
    USet *set;
    bool ascii[128];
} CharClass;

CharClass char_class_create(Arena *arena);
/* letter, digit, whitespace, punctuation, symbol, or a Unicode category. False for another name. */
bool char_class_add_named(CharClass *class, Str name);
void char_class_add_chars(CharClass *class, Str chars);
/* Ends the adding. The class may then be shared between threads. */
void char_class_seal(CharClass *class);

static inline bool char_class_has(const CharClass *class, UChar32 c)
{
    return c < 128 ? class->ascii[c] : uset_contains(class->set, c);
}
