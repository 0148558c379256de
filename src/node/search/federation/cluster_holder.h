/* A whole cluster as the holder of its shards. Its first steps are answered as they come, so that
 * the search can go on without one that fails. */
#pragma once
#include "node/search/federation/parties.h"
#include "node/search/holder/hit_stream.h"

typedef struct ClusterHolder {
    FarHolder far;
    const Federation *federation;
    Party *party;
    Mission mission;
    PartyAnswer answer;
    ShardPlaces places; /* Set before STEP_RANK is ended. */
    int round_trips;
    bool was_told_winners;

    PeerStream *letter; /* Whose delivery is not yet confirmed. */
    Str partial;        /* In the stream's current frame. */
    HitList ranked;
    Wishes wishes;
    PickList offers;
} ClusterHolder;

/* `clusters` are asked in all. The caller sends `call`, and sets `far.stream`. */
ClusterHolder *cluster_holder_create(const Federation *federation, Party *party,
                                     const SearchOrder *order, size_t clusters, Task *task,
                                     Arena *arena, PeerCall *call, Error *err);
/* The stream that cluster_holder_receive reads next. */
PeerStream *cluster_holder_awaited(const ClusterHolder *cluster);
/* For STEP_SURVEY and STEP_RANK, which can be ended once their answers have `arrived`. */
bool cluster_holder_receive(ClusterHolder *cluster, HolderStep step, bool *arrived, Error *err);
/* A copy of the partial that has arrived, for any use. */
bool cluster_holder_decode(const ClusterHolder *cluster, ShardPlaces places, Arena *arena,
                           SearchPartial *partial, Error *err);
