/* Finding the latest state of an id: first among unrefreshed writes, then in segments. */
#pragma once
#include "shard/state.h"

typedef struct Lookup {
    DocState state;
    bool recent; /* Written since the latest view, which therefore has no say. */
    /* Where a live document is. */
    uint32_t doc;
    size_t segment; /* If not recent: its place in the view. */
    Part *part;     /* This and the next, if recent. Valid while the lock stays held. */
    Wal *wal;
    uint64_t log_offset;
} Lookup;

/* With the lock held. Unless the result is recent, lookup_in_view must complete it. */
Lookup lookup_recent(Shard *shard, Str id);
bool lookup_in_view(const View *view, Str id, Lookup *lookup, Error *err);
