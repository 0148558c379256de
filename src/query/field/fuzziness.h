/* How far from a word a fuzzy search looks. */
#pragma once
#include "query/weight/expansion.h"

/* The least lengths, in characters, at which a word may have one edit, and two. */
typedef struct Fuzziness {
    bool given;
    int64_t one_edit, two_edits;
} Fuzziness;

#define FUZZINESS_AUTO ((Fuzziness){true, 3, 6})

typedef struct FuzzyOptions {
    Fuzziness fuzziness;
    int prefix_length, max_expansions;
    bool transpositions;
    Rewrite rewrite;
} FuzzyOptions;

#define FUZZY_DEFAULTS ((FuzzyOptions){.max_expansions = 50, .transpositions = true})

static inline Fuzziness fuzziness_of_edits(unsigned edits)
{
    return (Fuzziness){true, edits >= 1 ? 0 : INT64_MAX, edits >= 2 ? 0 : INT64_MAX};
}

/* `0`, `1`, `2`, `AUTO` or `AUTO:low,high`. */
bool fuzziness_read(Str text, Fuzziness *fuzziness, Error *err);
const Levenshtein *fuzzy_automaton(Arena *arena, Str word, const FuzzyOptions *options);
