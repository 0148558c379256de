/* A glob over paths, matched a name at a time so that a walk can leave out whole folders. Between
 * slashes stands a shell pattern, or `**` for any number of folders. A leading dot is not special.
 */
#pragma once
#include "base/arena.h"

typedef struct PathPattern PathPattern;
/* The parts of the pattern that the next name may match, a bit each. 0 when nothing can. */
typedef uint64_t PatternPlace;

/* NULL on failure. */
const PathPattern *path_pattern_compile(Arena *arena, Str text, Error *err);
PatternPlace path_pattern_start(const PathPattern *pattern);
PatternPlace path_pattern_enter(const PathPattern *pattern, PatternPlace place, const char *folder);
bool path_pattern_takes(const PathPattern *pattern, PatternPlace place, const char *file);
