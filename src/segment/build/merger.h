/* Joins segments into one. Live documents keep their order: by input, then by number. */
#pragma once
#include "segment/segment.h"
#include "segment/source/writer.h"
#include <stdatomic.h>

typedef struct MergeInput {
    const Segment *segment;
    const WindowBits *live; /* NULL for all. */
} MergeInput;

/* Writes to `path` without syncing, or to memory if that is NULL. At least one document must be
 * live. Fails with ERR_CANCELLED soon after `cancelled` is set. */
Segment *segment_merge(const MergeInput *inputs, size_t count, SourceCodec *codec, const char *path,
                       const _Atomic bool *cancelled, Error *err);
