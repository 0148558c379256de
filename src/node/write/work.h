/* What a bulk knows of the indices and shards that it writes to. */
#pragma once
#include "base/map.h"
#include "node/copy/primary.h"
#include "node/shard_name.h"
#include "node/write/bulk.h"

/* Items in their order, linked by `next`. */
typedef struct ItemList {
    BulkItem *first, *last;
    size_t len;
    size_t weight; /* About the bytes to parse. */
} ItemList;

void item_list_add(ItemList *list, BulkItem *item);

struct IndexWork {
    Index *index;
    const IndexMeta *meta;
    ShardWork **shards; /* NULL until used, except in a time series. */
    int least_copies;
    bool by_call; /* Even a primary on this node is written to as another node's would be. */
    /* For one round. */
    struct SeriesWork *series;
    struct FieldRouter *router;
};

/* What becomes of the items that go to a shard in one round. */
typedef enum Fate {
    FATE_UNTRIED,
    FATE_OPEN,    /* Its primary has been found. */
    FATE_DONE,    /* Their outcomes are durable. */
    FATE_FAILED,  /* Another try would not help. */
    FATE_REFUSED, /* None was written, nor will be. */
    FATE_LOST,    /* Any may have been written, or may yet be while this term lasts. */
} Fate;

typedef struct ShardRound {
    Fate fate;
    int64_t term, revision; /* 0 unless the primary has been found. */
    Primary *primary;       /* These two are NULL unless it is held on this node. */
    Shard *shard;
    ItemList parcel;    /* For a call. */
    uint64_t look_mark; /* See field/look_log.h. */
    struct Piece *open_piece;
    StrMap id_pieces;
    _Atomic bool written;
} ShardRound;

struct ShardWork {
    IndexWork *target;
    Index *index;
    int number;
    ShardRound round;
    Str node;               /* Of its primary, as last found. */
    const ItemError *error; /* Why it last failed, refused or was lost. */
    int64_t lost_term;
    int64_t doubt_until_millis; /* For a later term than that; 0 once there is one. */

    /* Once some of its items are done. */
    StrList holders; /* The nodes that have them, the primary's first. */
    int64_t max_seq_no;
    bool forced_refresh;
};

typedef VEC(ShardWork *) ShardWorks;

typedef struct Works {
    Node *node;
    Arena *arena;
    StrMap indices; /* By id. */
    ShardWorks shards;
} Works;

/* `index` must last as long as the arena. */
IndexWork *works_index(Works *works, Index *index);
ShardWork *works_shard(Works *works, IndexWork *target, int number);
/* For a call from another node. NULL if there is no such shard. */
ShardWork *works_named_shard(Works *works, ShardName name, Error *err);

/* Finds the primary without waiting, or ends the shard's round. A local one is held by `holder`;
 * with none, it is only noted like a remote one. `term` is the only one that will do, or 0. */
bool shard_work_open(Works *works, ShardWork *work, int64_t term, Arena *holder);
/* Returns false, like error_set. */
bool shard_work_end(ShardWork *work, Fate fate, const Error *err, Arena *arena);
/* Waits until all writes so far are durable on every copy, and sets the fate. */
void shard_work_await_copies(ShardWork *work, Task *task, int64_t until_millis, Arena *arena);
/* The fate with what explains it: its error, or its holders. What is read is copied. */
void transfer_fate(Transfer *t, ShardWork *work);
