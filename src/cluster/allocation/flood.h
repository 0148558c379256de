/* The block that a node past its flood stage puts on the indices that it has a copy of. An index
 * lists the nodes that block it, and takes writes again once none is left. A block that a user has
 * set lists none, and is left alone. */
#pragma once
#include "cluster/state.h"

/* The private setting that lists them. */
extern const Setting setting_flooded_nodes;

typedef enum DiskStage {
    DISK_ROOMY,
    DISK_TIGHT, /* Past the high watermark: a block is neither set nor lifted. */
    DISK_FLOODED,
} DiskStage;

typedef struct FloodEdit {
    const IndexMeta *meta;
    Settings update;
} FloodEdit;

typedef VEC(FloodEdit) FloodEdits;

/* What `node` should change, with its disk at `stage`. It also takes off the lists any other node
 * that has left, or has no working copy any more. */
FloodEdits flood_edits_due(const ClusterState *state, Str node, DiskStage stage, Arena *arena);
