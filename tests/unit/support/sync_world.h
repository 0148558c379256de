/* A node with an index for each test, and syncs of the memory source to it. */
#pragma once
#include "connector/sync/sync.h"
#include "support/memory_source.h"
#include "support/test.h"

typedef struct SyncWorld {
    Node *node;
    Arena *arena;
    SyncPlan plan; /* Its cursor follows the outcomes. */
    /* Of the last sync. */
    SyncOutcome outcome;
    Error err;
    Str checkpoint;
    int64_t stops_at_written; /* If positive, a report of so many is refused. */
    void (*on_report)(void);  /* Optional. */
} SyncWorld;

extern SyncWorld world;

int sync_world_start(void **state);
int sync_world_stop(void **state);
/* A new connector and index, and a source in which every row exists. */
void sync_world_reset(void);

const Json *world_json(const char *text);
void world_put_pipeline(const char *name, const char *body);
/* Without a body, deletes. */
void world_write(int row, const char *body);
/* NULL if there is none. `seq_no` may be NULL. */
const Json *world_get(Str index, Str id, int64_t *seq_no);
const Json *world_row(int row, int64_t *seq_no);
/* The `results` of the connector's failures. */
const Json *world_failures(void);
bool world_sync(SyncType type);
