/* What a migration has made and how far it has come, in a hidden index of the target. It proves
 * what is the migration's own, and lets another run go on from any machine. */
#pragma once
#include "cli/migrate/endpoint.h"

#define LOGBOOK_INDEX ".trawl-migration"

/* An index's documents in brief. Any write changes it, since each takes a new sequence number. */
typedef struct Census {
    int64_t count;
    int64_t lowest, highest; /* Sequence numbers. These and their sum are 0 if unknown. */
    int64_t sum;
    bool missed_refresh; /* It was refused, so the latest writes may not count. */
} Census;

/* With `refreshes`, the latest writes count too. */
bool census_take(Endpoint *endpoint, Str index, bool refreshes, Census *census, Error *err);

static inline bool census_equals(Census a, Census b)
{
    return a.count == b.count && a.lowest == b.lowest && a.highest == b.highest && a.sum == b.sum;
}

typedef enum Stage {
    STAGE_COPYING,
    STAGE_COUNTED, /* No document is written after this. */
    STAGE_NAMED,   /* It has all but its blocks. */
    STAGE_FINISHED,
} Stage;

enum { SLICE_OPEN = '0', SLICE_COPIED = '1' };

typedef struct IndexLog {
    Str source_uuid; /* Empty if there is no entry. */
    Str uuid;        /* On the target. Empty from just before the index is made until just after. */
    Stage stage;
    Census census;
    char *slices; /* Equal spans of the census's sequence numbers, each open or copied. */
} IndexLog;

bool logbook_create(Endpoint *target, Error *err);
bool logbook_read_index(Endpoint *target, Str name, Arena *arena, IndexLog *log, Error *err);
bool logbook_write_index(Endpoint *target, Str name, const IndexLog *log, Error *err);
/* A definition is known by its path, and by a hash of what the source had there. */
bool logbook_has_item(Endpoint *target, Str path, Str body, bool *has, Error *err);
bool logbook_write_item(Endpoint *target, Str path, Str body, Error *err);
