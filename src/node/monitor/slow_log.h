/* Logs the searches and writes that took a shard longer than its index's thresholds. */
#pragma once
#include "base/task.h"
#include "cluster/index_meta.h"
#include "cluster/slow_log_settings.h"
#include "search/request.h"

/* What a shard has done. */
typedef struct TimedWork {
    SlowPhase phase;
    const IndexMeta *meta;
    int shard;
    int64_t nanos;
    const Task *task;
} TimedWork;

/* Both do nothing for work that was quick enough. Safe from any thread. */
void slow_log_search(const TimedWork *work, const SearchRequest *request, int64_t hits);
void slow_log_write(const TimedWork *work, Str id, Str routing, Str source);
