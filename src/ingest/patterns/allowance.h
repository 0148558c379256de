/* The regular expressions of a pipeline, which together may take only so much memory. */
#pragma once
#include "base/regex.h"

/* Counts `bytes` against what the patterns compiled in `arena` may take. */
bool pattern_allowance_spend(Arena *arena, size_t bytes, Error *err);
/* regex_compile, within that allowance and with REGEX_QUICK. */
const Regex *pattern_compile(Arena *arena, Str pattern, unsigned flags, Error *err);
/* The one matcher for `regex` in a thread's arena. */
RegexMatcher *pattern_matcher(Arena *thread_arena, const Regex *regex);
