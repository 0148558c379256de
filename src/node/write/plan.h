/* A bulk, cut into pieces that can run at the same time. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "node/copy/primary.h"
#include "node/write/bulk.h"
#include "node/write/id_claims.h"
#include <pthread.h>
#include <stdatomic.h>

typedef enum PieceStage { PIECE_OPEN, PIECE_PARSED, PIECE_ENDED } PieceStage;

typedef struct SeenId {
    uint64_t hash; /* 0 in a free slot. */
    size_t piece;
} SeenId;

/* A bulk's items for one time series. */
typedef struct SeriesWork {
    ShardWork **shards; /* All of them. */
    size_t item_count;
    /* A hash table that the pieces fill in their order. NULL in a small bulk. */
    SeenId *ids;
    size_t id_mask;
} SeriesWork;

/* Items for one shard, in their order. All items of one id are in one piece. A piece of a time
 * series knows neither ids nor shards yet: its `shard` is the first. */
typedef struct Piece {
    ShardWork *shard;
    SeriesWork *series; /* NULL for any other index. */
    BulkItem *first, *last;
    size_t weight;
    PieceStage stage; /* Under the plan's lock. */
} Piece;

struct ShardWork {
    Index *index;
    Primary *primary;
    StrList replicas; /* The nodes that have the writes too. */
    Shard *shard; /* NULL if a shard of a time series is unavailable, and then `error` says why. */
    int number;
    Piece *open_piece;
    StrMap id_pieces;
    int64_t max_seq_no; /* Of the bulk's items. */
    bool forced_refresh;
    _Atomic bool idle;      /* No point of a time series has come its way. */
    const ItemError *error; /* Of the sync or the refresh: it overrides the items' outcomes. */
};

typedef struct Plan {
    Bulk *bulk;
    Task *task;
    int64_t until_millis; /* For primaries and replicas. */
    Arena *writing;       /* While it lasts, closing or blocking the indices waits. */
    VEC(ShardWork *) shards;
    VEC(Piece *) pieces; /* In the order of their first items. */
    IdClaim claim;       /* To be released once the writes are durable. */
    bool items_wait;     /* For another round. */
    pthread_mutex_t lock;
    pthread_cond_t piece_advanced;
} Plan;

/* Creates missing indices, generates ids and routes the items that have no shard yet. Some may fail
 * here. */
void plan_bulk(Plan *plan, Node *node);
/* Applies a piece's items, without syncing. */
void plan_run_piece(Plan *plan, size_t number);
