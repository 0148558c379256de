/* Grok's regular expressions are in Ruby's notation, and base/regex.h takes Java's. */
#pragma once
#include "base/regex.h"
#include "base/vec.h"

/* Compile the translation with these. */
enum { RUBY_REGEX_FLAGS = REGEX_MULTILINE | REGEX_UNIX_LINES };

typedef VEC(Str) GroupNames;

/* Appends to `out`. Only named groups capture: the first of `names` is group 1. They point into
 * `pattern`, and may repeat. Most faults of syntax are left for regex_compile to describe. */
bool ruby_regex_translate(Str pattern, Buf *out, GroupNames *names, Arena *arena, Error *err);
