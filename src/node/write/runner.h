/* What the two kinds of piece share: that of one shard, and that of a time series. */
#pragma once
#include "base/clock.h"
#include "node/write/plan.h"
#include "shard/get.h"
#include "shard/write.h"

typedef struct Runner {
    Plan *plan;
    size_t number;
    ShardWork *work; /* Of the batch. */
    Arena *kept;     /* For outcomes. */
    Arena *scratch;  /* For the batch. */
    Arena *tools;    /* For the piece. */
    const IndexMeta *meta;
    unsigned mappings_held; /* Earlier ones, which `scratch` keeps alive. */
    DocReader *reader;
    JsonWriter text;
    bool leading;  /* No earlier piece of this index is still running. */
    bool is_timed; /* For the slow log. */
    int64_t failures, noops;
    BulkItem *items[BATCH_WRITES_MAX];
    int64_t item_nanos[BATCH_WRITES_MAX]; /* That each took to prepare. */
    WriteBatch batch;
} Runner;

/* 0 unless the batch is timed. */
static inline int64_t runner_clock(const Runner *runner)
{
    return runner->is_timed ? clock_nanos() : 0;
}

void runner_fail_item(Runner *runner, BulkItem *item, const Error *err);
/* Names the shard in `err`. Returns false. */
bool runner_blame_shard(const Runner *runner, Error *err);
/* Until each earlier piece of the same index has come so far. */
void runner_await(Runner *runner, PieceStage stage);
void runner_reach(Runner *runner, PieceStage stage);
/* Commits any new fields to the mapping. */
bool runner_parse(Runner *runner, const BulkItem *item, Document *document, Error *err);
/* Parses the operation's document, if it has one, and adds it to the batch. */
bool runner_add_write(Runner *runner, BulkItem *item, Operation operation, Condition condition,
                      Error *err);
/* The same for an update, unless it changes nothing. */
bool runner_add_update(Runner *runner, BulkItem *item, Operation operation, Error *err);
/* Empties the batch and `scratch`. */
void runner_start_batch(Runner *runner);
/* Writes the batch, records its outcomes, and starts another. */
void runner_commit_batch(Runner *runner);
/* Adds the failures and no-ops so far to the statistics of the batch's shard. */
void runner_count_unwritten(Runner *runner);

void series_piece_run(Runner *runner, const Piece *piece);
/* The conflict of a point that exists already, which says whether the stored one differs.
 * Returns whether it is identical. */
bool series_explain_duplicate(Runner *runner, const Write *write, Error *err);
