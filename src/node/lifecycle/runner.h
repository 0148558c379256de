/* The thread that advances every managed index once in each poll interval. It sleeps for as long
 * as there is no data stream and no policy. */
#pragma once
#include "node/index.h"

typedef struct LifecycleRunner LifecycleRunner;

/* Sets `node->lifecycle`. */
void lifecycle_start(Node *node);
/* Both take NULL. Waking makes it read the metadata and its interval again. */
void lifecycle_stop(LifecycleRunner *runner);
void lifecycle_wake(LifecycleRunner *runner);

/* Why the latest run could not advance the index with this id. False if it could. */
bool lifecycle_failure(LifecycleRunner *runner, Str uuid, Error *failure);

typedef struct LifecycleRuns {
    int64_t count;
    int64_t last_millis, between_starts_millis;
} LifecycleRuns;

LifecycleRuns lifecycle_runs(LifecycleRunner *runner);
