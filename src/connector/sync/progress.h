/* What a sync leaves for later ones: a checkpoint for another attempt at its job, and a cursor. */
#pragma once
#include "connector/sync/sync.h"

/* The start of a listing: how many items, and a hash of their ids that ignores their order. */
typedef struct ListPlace {
    int64_t count;
    uint64_t id_sum;
} ListPlace;

typedef struct Checkpoint {
    SyncCounts counts;
    int64_t owned;     /* The connector's documents when the job began. */
    ListPlace settled; /* Each of these items is written, or needs no writing. */
} Checkpoint;

Str checkpoint_encode(const Checkpoint *checkpoint, Arena *arena);
/* False if there is none. */
bool checkpoint_decode(Str text, Arena *arena, Checkpoint *checkpoint);

/* The counts of a job from those of its `earlier` attempts and of this one, which skips what they
 * wrote. Once it has `ended`, every listed item is counted once. */
SyncCounts counts_combine(const SyncCounts *earlier, const SyncCounts *now, bool ended);

/* A source's cursor is good only under the `terms` on which it was given. */
Str cursor_wrap(Str cursor, uint64_t terms, Arena *arena);
/* Empty if they have changed. */
Str cursor_unwrap(Str wrapped, uint64_t terms, Arena *arena);
