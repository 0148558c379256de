/* One attempt at a search: its holders, and the steps that they take together. */
#pragma once
#include "node/search/holder/holder.h"

typedef struct FanOut {
    Snapshot *snapshot; /* Altered when a copy fails. */
    Arena *lasting;     /* The snapshot's, which outlives the attempt. */
    SearchOrder order;
    Task *task;
    Arena *arena;
    bool is_part;          /* Other clusters rank too, so any of its hits may be wanted. */
    VEC(Holder *) holders; /* This node's comes first, if it has one. */
    Holder **by_position;  /* NULL if no peer takes part. */
    bool has_retreated;    /* So the attempt has failed, and another is due. */
    const Holder *blamed;  /* For the latest failure. */
} FanOut;

/* Sets up the holders of a FanOut that has the members before them. */
void fan_out_open(FanOut *fan_out, Node *node);

static inline Holder *fan_out_holder(const FanOut *fan_out, const Hit *hit)
{
    return fan_out->by_position ? fan_out->by_position[hit->shard] : fan_out->holders.items[0];
}

/* Of the frames in which each of that many holders sends its hits. */
size_t fan_out_chunk_bytes(FetchWindow window, size_t senders);

/* When a holder fails in any of these, the FanOut retreats from its shards if other copies might
 * do. This one adds the statistics of all to `sum`. */
bool fan_out_survey(FanOut *fan_out, Corpus *sum, Error *err);
/* Sums the statistics if need be, ranks, and merges. */
bool fan_out_rank(FanOut *fan_out, SearchPartial *merged, Error *err);
/* One merged partial for each inner search of each group, in `arena`. `heads` is as in Holder. */
SearchPartial *fan_out_rank_groups(FanOut *fan_out, GroupList groups, HitList heads, Arena *arena,
                                   Error *err);
/* Readies the holders to give these hits, in this order. Returns once the first `secured_bytes` of
 * them depend on no other node. */
bool fan_out_fetch(FanOut *fan_out, PickList picks, size_t secured_bytes, Error *err);
