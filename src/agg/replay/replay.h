/* Collects an aggregation's children after its buckets are chosen, from logged documents. They go
 * through runs of their own, in which its table is keyed by the place in the chosen list. */
#pragma once
#include "agg/buckets/list.h"
#include "agg/replay/log.h"

typedef struct Replay {
    const BoundAgg *bound;
    BucketList *list;
    /* Optional: once the collector and its parts are in a segment. */
    bool (*enter)(Collector *collector, const BucketList *list, Error *err);
    /* Gives the batch to the collector's table. */
    bool (*collect)(Collector *collector, const AggBatch *batch, Error *err);
} Replay;

/* Sets the children of the list's buckets. */
bool replay_sets(const Replay *replay, const DocSet *sets, size_t count, AggFinish *finish,
                 Error *err);
/* The same from the log of a LoggingCollector. */
bool replay_slots(const Replay *replay, AggSlots slots, AggFinish *finish, Error *err);
