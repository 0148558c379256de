/* Walks a tree depth first on several threads, a few hundred entries at a time, so that memory does
 * not grow with a folder's size. Each folder is opened from its parent's descriptor and no link to
 * a folder is followed, so the walk cannot leave the tree or run in circles. */
#pragma once
#include "base/allowed_path.h"
#include "base/task.h"
#include "connector/sources/dir/gates.h"
#include "connector/sources/dir/pattern.h"

enum { WALK_MAX_THREADS = 4, WALK_MAX_DEPTH = 500 };

typedef struct Walk Walk;

typedef struct WalkEntry {
    Str folder; /* Its path, which ends with a slash. */
    const char *name;
    const Gates *way;   /* From the file system's root, to and with `folder`. */
    struct stat status; /* Of a regular file or a link. */
    bool is_remote;     /* Another machine's clock stamps it. */
} WalkEntry;

typedef struct WalkRound {
    size_t max_entries;
    /* Gets each entry that the pattern takes. `thread` is under WALK_MAX_THREADS. False asks for
     * the round to end soon. */
    bool (*visit)(void *context, size_t thread, const WalkEntry *entry);
    void *context;
    Arena *arena; /* For the gap. */

    bool last;
    Str gap, gap_reason; /* A folder that could not be listed, if there was one. */
} WalkRound;

/* `path` is absolute. Freeing `arena` ends the walk. NULL on failure. */
Walk *walk_open(const AllowedPaths *allowed, const char *path, const PathPattern *pattern,
                Arena *arena, Error *err);
bool walk_next(Walk *walk, WalkRound *round, Task *task, Error *err);
