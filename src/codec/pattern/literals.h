/* Runs of bytes that every match of a valid pattern holds. Some or all may be left out. */
#pragma once
#include "base/vec.h"

StrList wildcard_literals(Arena *arena, Str pattern);
/* Under any flags, but not without case. */
StrList regexp_literals(Arena *arena, Str pattern);
