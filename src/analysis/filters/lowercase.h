/* Lower-casing, one character at a time and without regard to language. */
#pragma once
#include "base/arena.h"

/* Lowers A to Z, in a copy if there are any. True if the text is all ASCII, and so is finished. */
bool lowercase_ascii(Arena *arena, Str *text);
