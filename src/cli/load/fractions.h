/* The first value of a JSON field decides its type, so a 10 before a 19.99 would have that cut to
 * 19. A survey finds such fields, and their whole numbers are then sent as 10.0. */
#pragma once
#include "base/map.h"

/* Starts zeroed, but for the arena. */
typedef struct Fractions {
    Arena *arena;
    StrMap paths; /* Of the numbers. */
    bool has_late_one;
} Fractions;

void fractions_survey(Fractions *fractions, Str json, Arena *scratch);
/* `json` itself, or a copy in `arena`. */
Str fractions_apply(Fractions *fractions, Str json, Arena *arena);
