/* Terms by their shape: a prefix, a wildcard pattern, or a value in any letter case. */
#pragma once
#include "query/weight/weight.h"

typedef enum PatternKind {
    PATTERN_EXACT,
    PATTERN_PREFIX,
    PATTERN_WILDCARD, /* `*` is any run of characters, `?` one, and a backslash escapes. */
} PatternKind;

typedef struct Pattern {
    PatternKind kind;
    Str text;
    bool ignore_case; /* Of ASCII letters. */
} Pattern;

Weight *bind_pattern(Binding binding, const Field *field, Pattern pattern, Error *err);
/* For a query on one field, which may be unmapped or `_index`. */
Weight *bind_named_pattern(Binding binding, Str name, Pattern pattern, Error *err);
