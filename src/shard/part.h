/* A segment as its shard tracks it, from the time that it is still a write buffer. Shared by
 * reference count; the shard's lock guards the members. */
#pragma once
#include "base/vec.h"
#include "shard/live_docs.h"
#include "shard/view.h"

typedef struct Part {
    _Atomic uint32_t references;
    Segment *segment; /* NULL until it is built. */
    LiveDocs *live;   /* As of the latest refresh. */
    /* Documents deleted since. The first `due` went before the cut of the running refresh. */
    VEC(uint32_t) doomed;
    size_t due;
    char *path; /* NULL while it has no file. */
    uint64_t number;
    bool synced; /* Belongs to the thread that is flushing. */
    bool merging;
    bool obsolete; /* Its file goes with the last reference. */
} Part;

typedef VEC(Part *) PartList;

Part *part_create(void);
Part *part_retain(Part *part);
void part_release(Part *part);
/* Releases the parts, and empties the list. */
void part_list_free(PartList *parts);

uint32_t part_live_count(const Part *part);
/* Moves the documents that are due from `doomed` into a new `live`. */
void part_apply_deletions(Part *part);
/* A view with one reference, and a segment for each part. */
View *part_list_view(const PartList *parts);
