/* Doing what an index's schedule says is due. Each step is decided from the metadata alone and
 * committed as one, so after a crash the next run carries on. */
#pragma once
#include "base/task.h"
#include "node/index/index.h"

bool lifecycle_advance(Node *node, Str index, Task *task, Error *err);
