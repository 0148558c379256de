/* The terms that share a prefix, seen as a dictionary of their own: without the prefix, and
 * numbered from 0. An empty prefix gives the whole dictionary at no cost. */
#pragma once
#include "segment/terms/terms.h"

typedef struct TermRun {
    Str prefix; /* Its last byte is below 0xff. */
    uint32_t first, count;
} TermRun;

/* The terms may be NULL. Uses the arena only with a prefix. */
TermRun term_run_find(const Terms *terms, Str prefix, Arena *arena);
/* `term` as the dictionary has it. */
Str term_with_prefix(Str prefix, Str term, Arena *arena);
