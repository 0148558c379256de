/* What the stages of a sync share. Each has threads of its own, which hold a CPU slot only while
 * they work on the index; the caller's thread only reports.
 *
 *   list --batches--> compare --runs--> read (many) --parcels--> write (a few);  then sweep */
#pragma once
#include "connector/sync/detection.h"
#include "connector/sync/drops.h"
#include "connector/sync/failures.h"
#include "connector/sync/progress.h"
#include "connector/sync/rules.h"
#include "connector/sync/stage/queue.h"
#include "connector/sync/target.h"
#include "node/ledger/ledger.h"

/* With more bulks than cores, one can compute while another waits for the disk. */
enum { BATCHES = 4, WRITERS = 3, PARCELS = WRITERS + 1 };

/* Whether a buffer holds unsettled items, and where in the listing the first may be. */
typedef struct Pending {
    bool holds_any;
    ListPlace from;
} Pending;

typedef struct Batch {
    Queued queued;
    SourceBatch listed;
    Pending pending;
    _Atomic size_t holders;
} Batch;

/* An item that is not skipped. */
typedef struct Wanted {
    SourceItem *item;
    LedgerEntry entry;
    bool is_gathered;
} Wanted;

/* One reader's share of a batch, in that batch's arena. */
typedef struct Run {
    Queued queued;
    Batch *batch;
    Wanted *items;
    size_t len;
} Run;

typedef enum Verdict { VERDICT_WRITE, VERDICT_FAILED, VERDICT_EXCLUDED } Verdict;

/* What a reader made of an item. */
typedef struct Draft {
    Str id;
    Str body; /* Of one that is not to be written: as far as it was described, or empty. */
    uint64_t fingerprint;
    Standing standing;
    Verdict verdict;
} Draft;

typedef struct Parcel {
    Queued queued;
    Arena *arena;
    VEC(Draft) drafts;
    size_t bytes, weight;
    int64_t opened_millis;
    Pending pending;
} Parcel;

typedef struct Sync {
    Node *node;
    const SyncPlan *plan;
    Task *caller;
    Task task; /* Cancelled by sync_stop. */
    Target target;
    const SyncRules *rules;
    const Detector *detector;
    uint64_t owner, shape;
    bool wants_content, from_cursor, is_resumed;
    Checkpoint earlier;

    const SourceType *type;
    void *source;
    /* The lister's, and read once it has ended. */
    Arena *listing_arena;
    Str cursor;
    bool has_gap;
    /* The comparer's, likewise. */
    bool *fields_seen;
    bool has_described, is_reordered;

    Ledger *ledger;              /* NULL in a dry run if there is no index. */
    pthread_mutex_t ledger_lock; /* Taken without a CPU slot. */

    Batch batches[BATCHES];
    Parcel parcels[PARCELS];
    Queue spare_batches, listed, runs, spare_parcels, sealed;
    pthread_mutex_t packing_lock;
    Parcel *packing;
    _Atomic unsigned readers_left, outages_in_a_row;
    _Atomic size_t written_bytes;
    _Atomic bool was_reshaped; /* A pipeline was edited on the way. */

    pthread_mutex_t lock; /* For what follows, and every Pending. */
    pthread_cond_t changed;
    unsigned threads;
    SyncCounts counts;
    Failures failures;
    Drops drops;
    size_t weight; /* Of the large items between a reader and the end of their bulk. */
    pthread_cond_t lightened;
    ListPlace compared;
    bool has_failed;
    Error error;
    int64_t reported_millis;
} Sync;

/* Ends every stage. The first error is the sync's. */
void sync_stop(Sync *sync, const Error *err);
void sync_count(Sync *sync, SyncCounts more);
void sync_note_failure(Sync *sync, Str id, FailureStage stage, Str reason);
void sync_note_drop(Sync *sync, uint64_t fingerprint);
/* Waits until there is room for a large item. False once the sync has stopped. */
bool sync_take_weight(Sync *sync, size_t bytes);
void sync_release_weight(Sync *sync, size_t bytes);
/* An error's reason, with that of its cause. */
Str failure_reason(Arena *arena, Str reason, Str cause);
/* On the caller's thread. Unless it is `urgent`, only if the last report is old enough. */
bool sync_report(Sync *sync, bool urgent, Error *err);

/* Lends the ledger to this thread, with a CPU slot, until sync_leave_ledger. Call without a slot.
 */
Ledger *sync_enter_ledger(Sync *sync);
void sync_leave_ledger(Sync *sync);

/* The last holder of a batch makes it spare. */
void batch_release(Sync *sync, Batch *batch);

static inline bool is_owned(Standing standing)
{
    return standing == STANDING_STALE || standing == STANDING_CURRENT;
}
