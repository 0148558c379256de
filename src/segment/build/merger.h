/* Joins segments into one. Live documents keep their order: by input, then by number.
 * Inputs that are all sorted alike give a result that is sorted too. */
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
/* The same. With `dense`, all sources get the codec's dense dictionary, which it must have.
 * Otherwise they get it only if most have it already. Where sorting has mixed the inputs, it sets
 * each one's place in `new_docs` to its documents' numbers in the result, which the caller frees.
 */
Segment *segment_merge_numbered(const MergeInput *inputs, size_t count, SourceCodec *codec,
                                bool dense, const char *path, const _Atomic bool *cancelled,
                                uint32_t **new_docs, Error *err);
