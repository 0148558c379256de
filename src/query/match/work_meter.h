/* One document can cost a query's words times their positions, so limits are checked within it. */
#pragma once
#include "query/context.h"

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
