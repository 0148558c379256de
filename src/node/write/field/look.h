/* Looking for ids on every shard of an index, with one call for each node.
 *
 * No lock spans nodes. A writer looks twice instead. Its first look takes a mark of each node's log
 * (look_log.h). Its second announces the ids that it found nowhere, with their shards, waits for
 * writes to them that are under way, and reads again. The write then goes to the term that was
 * looked at, and names the mark. Of two writers that send one id to different shards, one announces
 * after the other's mark: so it either sees the other's document or voids its write, however late
 * that arrives. */
#pragma once
#include "node/transport/transport.h"
#include "node/write/work.h"

typedef struct Sighting {
    Str id;
    int bound_for;    /* The shard that it is announced for. */
    int live_on;      /* -1 for none. */
    Str routing;      /* Of the live document. */
    DocState deleted; /* The deletion with the highest version. */
} Sighting;

void sighting_note_deleted(Sighting *sighting, DocState deleted);

typedef VEC(Sighting *) Sightings;

/* Asks the shards that are open, and ends the round of any that does not answer. The routing values
 * live in `arena`. */
void look_for_ids(Works *works, IndexWork *target, Sightings ids, bool announces, Task *task,
                  Arena *arena);

extern const PeerAction look_action;
