/* An ILM policy. Its `rollover` and `delete` actions run; the others are only kept. */
#pragma once
#include "base/vec.h"
#include "cluster/stream/lifecycle.h"

/* It points into the JSON that it was read from. */
typedef struct Policy {
    const Json *rollover;     /* Its conditions, or NULL. */
    int64_t retention_millis; /* Or KEEP_FOREVER. */
    VEC(Str) not_run;         /* Such as `warm.shrink`. */
} Policy;

/* `object` is the member `policy`. */
bool policy_read(const Json *object, Arena *arena, Policy *policy, Error *err);
