/* Help with a misspelt name. */
#pragma once
#include "base/arena.h"

/* ` did you mean [NAME]?` for the nearest of the space-separated `names`, or nothing if none is
 * near. */
const char *spelling_hint(Arena *arena, Str given, const char *names);
