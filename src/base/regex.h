/* Regular expressions in Java's notation, run by PCRE2 within a limit of steps. */
#pragma once
#include "base/buf.h"

typedef enum RegexFlag {
    REGEX_CASE_INSENSITIVE = 1 << 0,
    REGEX_MULTILINE = 1 << 1,
    REGEX_DOTALL = 1 << 2,
    REGEX_COMMENTS = 1 << 3,
    REGEX_LITERAL = 1 << 4,
    REGEX_UNIX_LINES = 1 << 5,
    REGEX_UNICODE_CASE = 1 << 6, /* Case always follows Unicode, so this changes nothing. */
    REGEX_UNICODE_CLASSES = 1 << 7,
    /* For a pattern that is kept and run on very many short texts. It is compiled a second time,
     * without the counting of steps. It may be longer, and its steps grow less with the text. */
    REGEX_QUICK = 1 << 8,
} RegexFlag;

/* Constant, and shared between threads. */
typedef struct Regex Regex;

/* Java's names joined by `|`, such as `CASE_INSENSITIVE|COMMENTS`. */
bool regex_parse_flags(Str names, unsigned *flags, Error *err);
/* The result lives in `arena`. NULL on failure. */
const Regex *regex_compile(Arena *arena, Str pattern, unsigned flags, Error *err);
Str regex_pattern(const Regex *regex);
/* The bytes that it holds outside its arena. */
size_t regex_size(const Regex *regex);
uint32_t regex_group_count(const Regex *regex);
/* The number of a named group, or -1. */
int regex_group_number(const Regex *regex, Str name);

/* Walks the matches in one text at a time, on one thread. */
typedef struct RegexMatcher RegexMatcher;

typedef enum RegexOutcome { REGEX_FAILED, REGEX_NO_MATCH, REGEX_MATCH } RegexOutcome;

RegexMatcher *regex_matcher_create(Arena *arena, const Regex *regex);
/* Borrows `text`, and allows a number of steps that grows with its length. */
void regex_begin(RegexMatcher *matcher, Str text);
/* The next match. REGEX_FAILED sets `err`: the steps ran out. */
RegexOutcome regex_find(RegexMatcher *matcher, Error *err);
/* The same, for a match that starts no later than `last_start`. Needs REGEX_QUICK. */
RegexOutcome regex_find_until(RegexMatcher *matcher, size_t last_start, Error *err);
/* Whether the whole text matches. */
RegexOutcome regex_match_whole(RegexMatcher *matcher, Error *err);
/* A slice of the text; group 0 is the match. Its `ptr` is NULL if the group took no part. */
Str regex_group(const RegexMatcher *matcher, uint32_t group);
/* The steps taken since regex_begin. */
uint64_t regex_steps(const RegexMatcher *matcher);

/* Appends `replacement` for the present match: `$1` and `${name}` are groups, and `\` escapes. */
bool regex_expand(const RegexMatcher *matcher, Str replacement, Buf *out, Error *err);
/* Appends `text` with its first match, or all of them, replaced. */
bool regex_replace(RegexMatcher *matcher, Str text, Str replacement, bool all, Buf *out,
                   Error *err);
