/* Copying an index into a new one, perhaps with another number of shards. */
#pragma once
#include "base/task.h"
#include "cluster/template/recipe.h"
#include "node/index/index.h"

typedef enum ResizeKind { RESIZE_CLONE, RESIZE_SHRINK, RESIZE_SPLIT } ResizeKind;

typedef struct Resize {
    ResizeKind kind;
    Str source, target;
    IndexRecipe recipe; /* Laid over the source's settings. It may have no mappings. */
} Resize;

/* The source must refuse writes. The target appears only once it is complete and durable. The
 * result is held by the task's arena. */
const IndexMeta *node_resize_index(Node *node, const Resize *resize, Task *task, Error *err);
