/* What etcd holds of one cluster, under /trawl/NAME/:
 *
 *   keys/KEY               a key of the store
 *   control/epoch          {"format", "epoch", "generation", "state"}; each write depends on it
 *   control/origin         after a rebuild: the position rebuilt from, then those it replaced
 *   control/quota          written by each commit, so that etcd holds it to its quota
 *   control/receipts/NAME  the outcome of a writer's last commit
 *   control/removal        written by each commit that removes a key */
#pragma once
#include "cluster/store/etcd/position.h"
#include "cluster/store/etcd/protocol/gateway.h"
#include "cluster/store/etcd/protocol/reply.h"
#include "cluster/store/store.h"

#define KEYS_FOLDER STR("keys/")
#define CONTROL_FOLDER STR("control/")
#define RECEIPTS_FOLDER STR("control/receipts/")
#define EPOCH_KEY STR("control/epoch")
#define ORIGIN_KEY STR("control/origin")
#define QUOTA_KEY STR("control/quota")
#define REMOVAL_KEY STR("control/removal")

typedef enum EpochState {
    EPOCH_ABSENT,
    EPOCH_FILLING, /* Only some of the keys are there. */
    EPOCH_OPEN,
    EPOCH_REWOUND, /* A node has seen commits that etcd has lost. */
} EpochState;

typedef VEC(Position) Positions;

typedef struct Contents {
    EpochState state;
    Str epoch_value; /* A NULL `ptr` if it is absent. */
    Position position;
    Positions origin;
    int64_t key_count; /* Of all under the prefix. */
    EtcdRecords keys;  /* Of the store, if they were asked for. */
} Contents;

/* At one revision, the latest. `call` gives all but the path and the body. */
bool contents_read(EtcdLink *link, EtcdCall call, bool with_keys, Arena *arena, Contents *contents,
                   Error *err);
bool contents_parse(const Json *reply, Str prefix, Arena *arena, Contents *contents, Error *err);
/* The value of the key `cluster`; a NULL `ptr` if there is none. */
Str contents_cluster_id(const Contents *contents);
/* Whether a node that has come as far as `seen` can go on from these contents, and lose nothing. */
bool contents_admit(const Contents *contents, const Position *seen);

typedef struct Refill {
    Epoch epoch;
    Positions origin;
    StoreEntries entries;
} Refill;

/* Replaces `old`, so that no node ever works with a part of the new keys. Fails with
 * ERR_VERSION_CONFLICT if somebody else has changed the epoch. */
bool contents_replace(EtcdLink *link, const Contents *old, const Refill *refill, Error *err);
/* Halts the nodes that have no way to know. */
bool contents_mark_rewound(EtcdLink *link, const Contents *contents, Error *err);
