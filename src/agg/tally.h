/* Counts how often each small number occurs in a batch. */
#pragma once
#include "base/compiler.h"

enum { TALLY_MAX_SPAN = 512 };

/* Whether tallying beats adding each to a counter in turn, which stalls when they repeat. */
static inline bool tally_pays(uint32_t count, uint32_t span)
{
    return span <= TALLY_MAX_SPAN && count >= 32 && count >= span;
}

/* Sets tally[i] for each i below `span`, as every index is. */
void tally_indexes(const uint32_t *indexes, uint32_t count, uint32_t span,
                   uint32_t tally[TALLY_MAX_SPAN]);
