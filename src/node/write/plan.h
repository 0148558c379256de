/* The items that one round of a bulk writes on this node, cut into pieces that can run at the same
 * time. */
#pragma once
#include "node/write/id_claims.h"
#include "node/write/work.h"
#include <pthread.h>

typedef enum PieceStage { PIECE_OPEN, PIECE_PARSED, PIECE_ENDED } PieceStage;

typedef struct SeenId {
    uint64_t hash; /* 0 in a free slot. */
    size_t piece;
} SeenId;

/* A plan's items for one time series. */
typedef struct SeriesWork {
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
    ItemList items;
    PieceStage stage; /* Under the plan's lock. */
} Piece;

typedef struct Plan {
    Works *works;
    Task *task;
    int64_t until_millis; /* For replicas. */
    Arena *holder;        /* Of the primaries. While it lasts, closing or blocking waits. */
    ShardWorks shards;
    ItemList items;
    IdClaim claim;       /* Released once the writes are durable. */
    VEC(Piece *) pieces; /* In the order of their first items. */
    pthread_mutex_t lock;
    pthread_cond_t piece_advanced;
} Plan;

/* The plan must not move until it has run. */
void plan_begin(Plan *plan, Works *works, Task *task, int64_t until_millis);
/* As shard_work_open. A primary on this node joins the plan. */
bool plan_open_shard(Plan *plan, ShardWork *work, int64_t term);
/* Writes the items, sets the fate of each shard that got one, and lets go of all that it holds. A
 * point for a shard that is not in the plan is only parsed, and left pending. */
void plan_run(Plan *plan);

/* Applies a piece's items, without syncing. */
void plan_run_piece(Plan *plan, size_t number);
