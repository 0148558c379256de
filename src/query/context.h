/* One shard, as one request sees it. It outlives everything that is bound to it. */
#pragma once
#include "base/task.h"
#include "mapping/mapping.h"
#include "shard/view.h"

typedef struct ShardContext {
    Task *task;
    Arena *arena; /* For binding, which one thread does. Parallel pieces bring their own. */
    Str index_name;
    int shard;
    uint32_t position; /* Among the request's shards. */
    const Mapping *mapping;
    const Settings *settings;
    const View *view;
    int64_t now_millis;
} ShardContext;
