/* A bulk, cut into pieces that can run at the same time. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "node/write/bulk.h"
#include "node/write/id_claims.h"
#include <pthread.h>

/* Items for one shard, in their order. All items of one id are in one piece. */
typedef struct Piece {
    ShardWork *shard;
    BulkItem *first, *last;
    size_t weight;
    bool ended; /* Under the plan's lock. */
} Piece;

struct ShardWork {
    Index *index;
    Shard *shard;
    int number;
    Piece *open_piece;
    StrMap id_pieces;
    int64_t max_seq_no; /* Of the bulk's items. */
    bool forced_refresh;
    const ItemError *error; /* Of the sync or the refresh: it overrides the items' outcomes. */
};

typedef struct Plan {
    Bulk *bulk;
    Task *task;
    Arena *writing; /* While it lasts, closing or blocking the indices waits. */
    VEC(ShardWork *) shards;
    VEC(Piece *) pieces; /* In the order of their first items. */
    IdClaim claim;       /* To be released once the writes are durable. */
    bool items_wait;     /* For another round. */
    pthread_mutex_t lock;
    pthread_cond_t piece_ended;
} Plan;

/* Creates missing indices, generates ids and routes the items that have no shard yet. Some may fail
 * here. */
void plan_bulk(Plan *plan, Node *node);
/* Applies a piece's items, without syncing. */
void plan_run_piece(Plan *plan, size_t number);
