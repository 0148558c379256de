/* The inside of a ColumnReader. */
#pragma once
#include "segment/column/block.h"

/* Scratch arrays start on a cache line, and have room for stores that overshoot. */
enum { SCRATCH_ALIGNMENT = 64, SCRATCH_SLACK = PACKED_OVERSHOOT * sizeof(int64_t) };

/* Scratch for fewer values than this needs no reservation. */
enum { FEW_VALUES = 1 << 20 };

typedef struct Scratch {
    void *data;
    size_t size;
} Scratch;

struct ColumnReader {
    Arena *arena;
    const Column *column;
    uint32_t window; /* The one that the next members describe. */
    bool found;
    WindowBlock block;
    const uint32_t *starts; /* Of each present document's values, then their end. Made on demand. */
    bool restricted;
    uint32_t first_kept, kept_count;
    Scratch kept_rows, start_space, doc_rows, doc_ranks, rows, positions, values;
    ColumnReader *of_runs; /* Made for the first column that is stored by run. */
};

/* With an `err` the budget may refuse; without one it is overdrawn. */
bool grow_scratch(Arena *arena, Scratch *scratch, size_t size, Error *err);

/* The content is undefined. */
static inline void *reserve(ColumnReader *reader, Scratch *scratch, size_t count, size_t item_size)
{
    size_t size = count * item_size + SCRATCH_SLACK;
    if (UNLIKELY(size > scratch->size))
        grow_scratch(reader->arena, scratch, size, NULL);
    return scratch->data;
}
