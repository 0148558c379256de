/* Terms by their shape: a prefix, a wildcard pattern, a regular expression, a word with a few
 * edits, or a value in any letter case. */
#pragma once
#include "codec/pattern/regexp.h"
#include "query/field/fuzziness.h"

typedef enum PatternKind {
    PATTERN_EXACT,
    PATTERN_PREFIX,
    PATTERN_WILDCARD, /* `*` is any run of characters, `?` one, and a backslash escapes. */
    PATTERN_REGEXP,
    PATTERN_FUZZY,
} PatternKind;

typedef struct Pattern {
    PatternKind kind;
    Str text;
    bool ignore_case; /* Of ASCII letters, but in a regular expression of all. */
    Rewrite rewrite;
    RegexpOptions regexp;
    FuzzyOptions fuzzy;
} Pattern;

static inline Pattern fuzzy_pattern(Str word, FuzzyOptions options)
{
    return (Pattern){
        .kind = PATTERN_FUZZY, .text = word, .rewrite = options.rewrite, .fuzzy = options};
}

bool pattern_shape(Binding binding, Pattern pattern, TermShape *shape, Error *err);
Weight *bind_pattern(Binding binding, const Field *field, Pattern pattern, Error *err);
/* For a query on one field, which may be unmapped or `_index`. */
Weight *bind_named_pattern(Binding binding, Str name, Pattern pattern, Error *err);
/* Refuses a regular expression that is longer than `index.max_regex_length`. */
bool regexp_check_length(const ShardContext *shard, Str text, Error *err);
