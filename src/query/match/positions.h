/* How often a phrase stands in one document, from its terms' positions. */
#pragma once
#include "base/compiler.h"

/* One word of the phrase. A word that the phrase repeats has a list each time. */
typedef struct PositionList {
    const uint32_t *at, *end; /* Not empty. Used up by the functions below. */
    uint32_t offset;          /* The word's position in the phrase. */
    uint32_t repeat;          /* How many times it stood in the phrase before. */
    /* A ring of the lists of the same word. */
    struct PositionList *twin;
} PositionList;

/* With `first_only`, both stop at the first occurrence. */
float positions_exact_freq(PositionList *lists, size_t count, bool first_only);
/* An occurrence that needs d moves counts 1 / (1 + d). They are found greedily, as in Lucene. */
float positions_sloppy_freq(PositionList *lists, size_t count, uint32_t slop, bool first_only);
