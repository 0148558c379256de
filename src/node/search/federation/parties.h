/* The clusters that a request spans, and what becomes of each. For a scroll or a point in time, its
 * id lists them, so that any node can go on with it.
 *
 *   id    = "ccs.", URL-safe base64 of: keeper, party*, for each shard in order its party
 *   party = alias, indices, pin, whether it was left out */
#pragma once
#include "node/remote/remotes.h"
#include "node/search/federation/messages.h"
#include "search/clusters.h"

typedef struct Party {
    Str alias;            /* Empty for this cluster, */
    const Remote *remote; /* which has none. */
    Str named;            /* Its indices as the client wrote them. */
    StrList indices;
    bool is_absent;

    /* Of a scroll or a point in time. */
    Str pin;
    ShardPlaces places;
    Str settled; /* As in PartyAnswer. */
} Party;

typedef VEC(Party) Parties;

typedef struct Federation {
    Node *node;
    Arena *arena;
    Parties parties;     /* By alias. */
    SearchTarget target; /* Each party has indices of its own. */
    PinKind kind;        /* PIN_SEARCH if nothing outlasts the request. */
    int64_t keep_alive_millis;
    Str id;     /* Empty while the pins are being opened. */
    Str keeper; /* The pin of this cluster that knows where a scroll stands. */
} Federation;

/* For both, `federation` is NULL if this cluster alone takes part. This one then leaves the target
 * only its indices. */
bool federation_of_target(Node *node, SearchTarget *target, Arena *arena, Federation **federation,
                          Error *err);
/* `id` is untrusted. */
bool federation_of_id(Node *node, PinKind kind, Str id, Arena *arena, Federation **federation,
                      Error *err);
/* Sets `id`, once the parties have their pins and places. */
void federation_name(Federation *federation);
/* The reverse, for one that has its arena and kind. It holds no remote. */
bool federation_read_id(Federation *federation, Str id, Error *err);

SearchTarget party_target(const Federation *federation, const Party *party);
PeerCall party_call(const Federation *federation, const Party *party, const PeerAction *action,
                    Str body, Task *task);

/* The places of each roll's shards, in the order that one cluster with all of them would have. A
 * roll may be NULL. */
ShardPlaces *shard_rolls_place(const ShardRoll *const *rolls, size_t count, Arena *arena);

/* One for each party. All are running but for those that are absent. */
ClusterReports *federation_reports(const Federation *federation);
/* These leave the party out if it gave nothing and may be skipped. */
void party_answered(Federation *federation, size_t at, const PartyAnswer *answer,
                    ClusterReports *reports);
/* Names its cluster in `failure`. False if it may not be skipped. */
bool party_failed(Federation *federation, size_t at, Error *failure, ClusterReports *reports);
