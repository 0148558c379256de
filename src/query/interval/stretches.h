/* What each kind of rule makes of its parts' stretches, in one document. */
#pragma once
#include "query/interval/rule.h"

typedef struct Stretch {
    int32_t start, end; /* Both included. */
    int32_t gaps;       /* Positions inside that no part accounts for. */
    int32_t width;      /* Positions that it accounts for in a longer stretch. */
} Stretch;

typedef struct StretchList {
    Stretch *items;
    size_t len, capacity;
} StretchList;

/* One document can cost rules times positions, so limits are checked within it. */
typedef struct WorkMeter {
    const ShardContext *shard;
    size_t unchecked;
    bool failed;
} WorkMeter;

/* False once the request must stop. The failure is then noted in the shard's context. */
static inline bool work_meter_add(WorkMeter *meter, size_t steps)
{
    enum { STEPS_PER_CHECK = 1 << 16 };
    if (UNLIKELY((meter->unchecked += steps) > STEPS_PER_CHECK) && !meter->failed) {
        Error err;
        meter->unchecked = 0;
        meter->failed = !context_check(meter->shard, &err);
        if (meter->failed)
            context_fail(meter->shard, &err);
    }
    return !meter->failed;
}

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
