/* A shard's primary on this node, for one term. Safe from any thread. */
#pragma once
#include "base/task.h"
#include "node/index/index.h"

typedef struct Primary Primary;

/* Where a shard's primary is. */
typedef struct PrimaryPlace {
    Primary *local; /* NULL if it is on another node. */
    Str node;
    int64_t term;
    int64_t revision; /* Of its route, for a call to that node. */
} PrimaryPlace;

typedef struct PrimaryWait {
    int64_t after_term;   /* Only a later one will do. */
    int least_copies;     /* That must be active, the primary included. */
    int64_t until_millis; /* By clock_millis. 0 does not wait. */
    Task *task;           /* May be NULL. */
} PrimaryWait;

/* Fails with ERR_UNAVAILABLE_SHARDS when the time is up, and at once if the shard has failed for
 * good. A local primary cannot step down until `holder` is freed: so never wait for one primary, a
 * refresh or a client while holding another. */
bool index_locate_primary(Index *index, int number, PrimaryWait wait, Arena *holder,
                          PrimaryPlace *place, Error *err);

Shard *primary_shard(const Primary *primary);
/* Starts sending the writes so far to the other copies, and does not wait. */
void primary_ship(Primary *primary);
/* Returns once the writes so far are durable on every copy in sync; only then may they, or a
 * conflict or no-op that rests on them, be reported. `replicas` names the nodes of the other copies
 * that have them. After a failure they may last or not; it is ERR_NODE_LOST if the term has ended.
 * Call it without a CPU slot. */
bool primary_await_copies(Primary *primary, Task *task, int64_t until_millis, Arena *arena,
                          StrList *replicas, Error *err);

/* This node's copy, if it surely has every acknowledged write; otherwise ERR_NOT_PRIMARY, or why it
 * has failed. For real-time gets. Held as by index_locate_primary. */
Shard *index_latest_shard(Index *index, int number, Arena *holder, Error *err);

/* Before the node leaves: the primaries that have replicas take no more writes, and finish theirs.
 */
void node_drain_primaries(Node *node);
