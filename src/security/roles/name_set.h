/* The names that a role's patterns match. A pattern is a /regular expression/ in Lucene's syntax,
 * or else text in which `*` is any run of characters, `?` is one, and `\` quotes the next. */
#pragma once
#include "base/buf.h"
#include "base/map.h"
#include "codec/automaton.h"

/* Starts zeroed, and borrows its patterns. */
typedef struct NameSet {
    StrMap names;
    VEC(Str) globs; /* With `*` alone. */
    VEC(const Automaton *) automata;
    VEC(Str) patterns; /* All, as written. */
} NameSet;

bool name_set_add(NameSet *set, Str pattern, Arena *arena, Error *err);
bool name_set_has(const NameSet *set, Str name);
/* True only if it has all that `pattern` matches, but false may also mean that it is not plain. */
bool name_set_plainly_covers(const NameSet *set, Str pattern);

bool name_pattern_is_literal(Str pattern);
/* Appends the pattern as a regular expression, in parentheses. */
void name_pattern_put_regexp(Str pattern, Buf *out);

/* Those that the server keeps for itself, as a pattern and one by one. */
#define RESTRICTED_NAMES STR("/\\.(tasks|connector-notes).*/")
bool name_is_restricted(Str name);
/* Of a template's pattern. `*` alone passes over hidden indices. */
bool pattern_reaches_restricted(Str pattern);
