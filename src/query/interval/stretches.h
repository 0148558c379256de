/* What each kind of rule makes of its parts' stretches, in one document. */
#pragma once
#include "query/interval/rule.h"
#include "query/match/work_meter.h"

typedef struct Stretch {
    int32_t start, end; /* Both included. */
    int32_t gaps;       /* Positions inside that no part accounts for. */
    int32_t width;      /* Positions that it accounts for in a longer stretch. */
} Stretch;

typedef struct StretchList {
    Stretch *items;
    size_t len, capacity;
} StretchList;

typedef struct Combiner {
    Arena *arena;
    WorkMeter *meter;
    const StretchList *lists; /* By the id of a rule. */
    size_t *cursors;          /* Scratch: one for each part. */
} Combiner;

/* Fills `out` for a rule with parts, whose own lists are ready. */
void stretches_combine(const Combiner *combiner, const Rule *rule, StretchList *out);
/* Whether the rule yields nothing where this part yields nothing. */
bool rule_requires_part(const Rule *rule, size_t part);
