/* Restored shards wait on the nodes that will have their primaries, in a folder that no metadata
 * names yet. A node clears that away once the run has ended without publishing it, or at its next
 * start. */
#pragma once
#include "node/backup/run.h"
#include "node/index/index.h"

typedef struct Staging {
    Str node, uuid;
    int number;
    StoredFiles files; /* None for an empty shard. */
} Staging;

/* Both without a CPU slot. The second comes just before the index is published, and makes the
 * folder outlast a start. */
bool staging_fill(Run *run, const Staging *staging, Arena *scratch, Error *err);
bool staging_keep(Run *run, const Staging *staging, Arena *scratch, Error *err);

/* False if some must wait for another call. */
bool staging_tidy(Node *node);
/* For a copy that has just been opened: replaces `opening` if a restore has made its files. */
void staging_note_opened(Node *node, Str uuid, int number, ShardOpening *opening);

extern const PeerAction backup_fill_action, backup_keep_action;
