/* The thread that advances every managed index once in each poll interval. It sleeps for as long
 * as there is no data stream and no policy. */
#pragma once
#include "base/map.h"
#include "node/index/index.h"

typedef struct LifecycleRunner LifecycleRunner;

/* Sets `node->lifecycle`. */
void lifecycle_start(Node *node);
/* Both take NULL. Waking makes it read the metadata and its interval again. */
void lifecycle_stop(LifecycleRunner *runner);
void lifecycle_wake(LifecycleRunner *runner);

typedef struct LifecycleRuns {
    int64_t count;
    int64_t last_millis, between_starts_millis;
} LifecycleRuns;

typedef struct LifecycleReport {
    LifecycleRuns runs;
    StrMap failures; /* By the id of an index: the Error for which the latest run left it. */
} LifecycleReport;

/* Of this node's runs, in `arena`. Takes NULL. */
LifecycleReport lifecycle_own_report(LifecycleRunner *runner, Arena *arena);
