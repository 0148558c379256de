/* What clusters tell each other about a search, as codec/transfer.h moves it. The reply is one
 * stream, which waits wherever the cluster needs a word from the caller (mailbox.h).
 *
 *   call  = mission
 *   reply = answer                    only for shared statistics; waits for their sum
 *           answer, partial, hit*     if it waits for wishes, only the hits of its lead; then:
 *           partial*, hit*            a partial for each inner search of each group
 *
 * Each line begins a frame, and only hits (holder/hit_stream.h) run on into further frames. A
 * cluster numbers its shards by itself. Its roll lets the caller place them among all. */
#pragma once
#include "node/search/federation/link_cost.h"
#include "node/search/holder/messages.h"
#include "search/partial.h"

typedef struct Mission {
    SearchTarget target; /* Its `round_trips` is settled but for the cost. */
    SearchOrder order;
    IndexBoosts boosts;
    bool boosts_may_miss; /* They may name indices of other clusters. */
    PinKind kind;
    Str pin; /* Empty to take new views. */
    int64_t keep_alive_millis;
    Str settled;
    uint32_t clusters; /* That are asked. */
    LinkSpeed link;
    size_t chunk_bytes;
} Mission;

/* A lone cluster sums its statistics by itself. */
static inline bool mission_begins_with_survey(const Mission *mission)
{
    return mission->order.shares_statistics && !mission->order.scope.corpus &&
           mission->clusters > 1;
}

typedef struct RollEntry {
    Str index;
    int number;
} RollEntry;

/* By position. */
typedef VEC(RollEntry) ShardRoll;

typedef struct MailAddress {
    Str node, box;
} MailAddress;

typedef struct PartyAnswer {
    bool waits;
    uint32_t lead; /* Its best hits that follow although it waits. Wishes leave them out. */
    MailAddress address;
    Str pin; /* If it opened one. */
    /* What it looked up and resolved for a new scroll, to be handed back with each page. */
    Str settled;
    const Corpus *corpus;
    ShardRoll roll;
    ShardFailures failures;
    bool timed_out;
    int64_t took_millis;
} PartyAnswer;

/* A hit of the page. With inner hits, each cluster is told of every one. */
typedef struct Wish {
    uint32_t rank; /* In the cluster's own partial, from 1. 0 if it is another's. */
    SortValue group;
} Wish;

typedef VEC(Wish) Wishes;

void transfer_target(Transfer *t, SearchTarget *target);
void transfer_mission(Transfer *t, Mission *mission);
void transfer_settled(Transfer *t, SearchScope *scope);
void transfer_party_answer(Transfer *t, PartyAnswer *answer);
void transfer_wishes(Transfer *t, const SearchRequest *request, Wishes *wishes);

/* Sets the roll, and the failures under the names by which the caller knows their indices. */
void party_answer_list_shards(PartyAnswer *answer, const Snapshot *snapshot, ShardFailures failures,
                              Str alias, Arena *arena);
/* Makes the index that it names `alias:index`. */
void error_name_cluster(Error *err, Str alias);
/* For a handler: its caller would take the loss of a node here for the loss of this cluster.
 * Returns false. */
bool error_keep_within_cluster(Error *err);

/* Both ends work out which hits follow, in order. These are those that no wishes asked for. */
PickList offers_unasked(const Mission *mission, const PartyAnswer *answer, HitList ranked,
                        Arena *arena);
/* After each wish come all hits of its `lists`, if there are inner searches. */
PickList offers_wished(const SearchRequest *request, HitList ranked, Wishes wishes,
                       const SearchPartial *lists, Arena *arena);
