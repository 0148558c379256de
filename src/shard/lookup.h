/* Finding the latest state of an id: first among unrefreshed writes, then in segments. */
#pragma once
#include "segment/terms/filter.h"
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
Lookup lookup_recent(Shard *shard, VersionKey key);
bool lookup_in_view(const View *view, Str id, Lookup *lookup, Error *err);

enum { SOUGHT_IDS_MAX = 256 };

/* Ids that are hashed once, and then looked for together so that their cache misses overlap. */
typedef struct SoughtIds {
    size_t len;
    VersionKey keys[SOUGHT_IDS_MAX];
    FilterKey filter_keys[SOUGHT_IDS_MAX];
} SoughtIds;

void sought_ids_add(SoughtIds *sought, Str id);
/* As above, with a look-up for each id. The second completes those that are not recent. */
void lookup_recent_many(Shard *shard, const SoughtIds *sought, Lookup *lookups);
bool lookup_many_in_view(const View *view, const SoughtIds *sought, Lookup *lookups, Error *err);
