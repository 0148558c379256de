#include "ingest/patterns/allowance.h"

enum { PATTERNS_MAX_BYTES = 64 << 20 };

bool pattern_allowance_spend(Arena *arena, size_t bytes, Error *err)
{
    static const char key;
    size_t *spent = arena_local(arena, &key, sizeof *spent);
    return (*spent += bytes) <= PATTERNS_MAX_BYTES ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "the patterns of a pipeline may take at most [%d] MB once compiled",
                     PATTERNS_MAX_BYTES >> 20);
}

const Regex *pattern_compile(Arena *arena, Str pattern, unsigned flags, Error *err)
{
    const Regex *regex = regex_compile(arena, pattern, flags | REGEX_QUICK, err);
    return regex && pattern_allowance_spend(arena, pattern.len + regex_size(regex), err) ? regex
                                                                                         : NULL;
}

RegexMatcher *pattern_matcher(Arena *thread_arena, const Regex *regex)
{
    RegexMatcher **matcher = arena_local(thread_arena, regex, sizeof(RegexMatcher *));
    if (!*matcher)
        *matcher = regex_matcher_create(thread_arena, regex);
    return *matcher;
}
