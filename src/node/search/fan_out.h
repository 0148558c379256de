/* One attempt at a search: its holders, and the steps that they take together. */
#pragma once
#include "node/search/holder/holder.h"

typedef struct FanOut {
    Snapshot *snapshot; /* Altered when a copy fails. */
    Arena *lasting;     /* The snapshot's, which outlives the attempt. */
    SearchOrder order;
    Task *task;
    Arena *arena;
    VEC(Holder *) holders; /* This node's comes first, if it has one. */
    Holder **by_position;  /* NULL if no peer takes part. */
    bool has_retreated;    /* So the attempt has failed, and another is due. */
} FanOut;

/* Sets up the holders of a FanOut that has the members before them. */
void fan_out_open(FanOut *fan_out, Node *node);

static inline Holder *fan_out_holder(const FanOut *fan_out, const Hit *hit)
{
    return fan_out->by_position ? fan_out->by_position[hit->shard] : fan_out->holders.items[0];
}

typedef bool (*StepEnding)(FanOut *fan_out, size_t holder, void *context, Error *err);

/* Begins the step on every holder, and then has `end` end it on each. */
bool fan_out_step(FanOut *fan_out, HolderStep step, StepEnding end, void *context, Error *err);
/* After a holder's failure: retreats from its shards if other copies might do. Returns false. */
bool fan_out_blame(FanOut *fan_out, const Holder *holder, const Error *failure);
/* Sums the statistics if need be, ranks, and merges. */
bool fan_out_rank(FanOut *fan_out, SearchPartial *merged, Error *err);
