/* The inside of a shard, for the files of this folder.
 *
 *   write --> log                                      refresh            merge
 *         \-> epoch (buffers, version map) --cut--> sealed epoch --> parts <---> parts
 *                                                                      \--flush--> manifest
 *
 * `lock` guards every member that does not say otherwise. It is held for no disk sync, no building
 * and no merging. Searches take only `view_lock`. */
#pragma once
#include "segment/build/builder.h"
#include "shard/manifest.h"
#include "shard/replica/copies.h"
#include "shard/runtime.h"
#include "shard/version_map.h"
#include "shard/wal.h"
#include "shard/write.h"

/* After this long without a write, a shard flushes and tidies its segments. */
enum { QUIET_MILLIS = 5000 };

/* Whoever has taken a buffer from `idle` may use its builder without the lock. */
typedef struct WriteBuffer {
    SegmentBuilder *builder;
    Part *part;
    size_t source_bytes;
    size_t charged_bytes;
    uint32_t *new_docs; /* Once built: the segment's numbers for the builder's, if they differ. */
} WriteBuffer;

/* The writes between two cuts. */
typedef struct Epoch {
    VEC(WriteBuffer *) buffers, idle;
    VersionMap versions;
    size_t charged_version_bytes;
    size_t bytes;
    uint64_t doc_count; /* Nested ones too. */
    bool written;
    Wal *wal; /* Of the sealed epoch: the log that its entries point into. */
} Epoch;

typedef enum ShardChore {
    CHORE_REFRESH,
    CHORE_SPILL,
    CHORE_EXPIRE,
    CHORE_FLUSH,
    CHORE_SMALL_MERGE,
    CHORE_LARGE_MERGE,
    CHORE_DENSE_MERGE,
    CHORE_COUNT,
} ShardChore;

struct Shard {
    /* Constant. */
    char *path;
    char *index_name;
    int number;
    SourceCodec *codec;
    ShardRuntime *runtime;
    Str copy_id;
    void (*on_failure)(void *context);
    void *context;
    Arena *arena;
    SegmentOrder order;

    /* The runtime guards these. */
    Chore chores[CHORE_COUNT];
    BufferAccount account;

    _Atomic uint64_t last_segment_number;
    _Atomic bool interrupted;
    _Atomic bool failed; /* Once it is set, `failure` is constant. */
    Error *failure;
    _Atomic int64_t gets_found, gets_missing;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t refresh_interval_millis, gc_deletes_millis, flush_threshold_bytes, retention_bytes;
    int64_t max_merged_bytes;
    bool recovering;

    Wal *wal;
    int64_t earlier_log_bytes; /* In the generations before `wal`. */
    int64_t primary_term;      /* Of its own writes. */
    History history;
    Checkpoints checkpoints;
    int64_t max_seq_no;
    /* A sequence number need only tell apart the documents that one id has had. So all new points
     * of a time series share this one, which follows the last deletion, and it packs to nothing. */
    int64_t new_point_seq_no;
    int64_t last_point_seq_no; /* The place in the log of the last to get it. */
    int64_t last_write_millis;
    Epoch epoch, sealed;
    Tombstones tombstones;
    unsigned writers; /* Between taking a buffer and giving it back. */
    bool cutting;     /* No new writer may start. */

    bool refreshing;
    unsigned refresh_waiters;
    PartList parts;
    View *latest; /* Of `parts`, in the same order. */
    int64_t latest_seq_no;
    pthread_mutex_t view_lock;
    View *visible; /* What searches see. Changes under both locks. */
    int64_t visible_seq_no;

    bool flushing;
    bool dirty; /* The manifest is out of date. */
    int64_t dirty_since_millis, flush_resume_millis;
    int64_t flushed_seq_no;
    /* These belong to the thread that is flushing, which takes the lock to change the last two. */
    PartList flushed; /* Those that a manifest on disk may name. */
    int64_t manifest_seq_no;
    uint64_t manifest_log_generation, first_log_generation;

    unsigned forced_merges_waiting;
    int64_t merges_resume_millis;

    ShardStats counters;
    int64_t index_nanos, refresh_nanos;
};

static inline void shard_lock(Shard *shard)
{
    pthread_mutex_lock(&shard->lock);
}

static inline void shard_unlock(Shard *shard)
{
    pthread_mutex_unlock(&shard->lock);
}

/* With the lock held: waits for `changed`, without a CPU slot. */
void shard_wait(Shard *shard);
/* With the lock held. */
void shard_schedule(Shard *shard, ShardChore chore, int64_t delay_millis);

/* These three name the shard in `err` and return false. */
bool shard_blame(const Shard *shard, Error *err);
bool shard_report_interruption(const Shard *shard, Error *err);
/* Ends the shard's service, until it is opened again. Takes the lock. */
bool shard_fail(Shard *shard, Error *err);

/* Gives a part that has no file yet a number and a path. */
void shard_name_part(Shard *shard, Part *part);

/* What is costly to release, and so waits until the lock is free. Starts zeroed. */
typedef struct Garbage {
    View *latest, *visible;
    PartList parts;
} Garbage;

void garbage_free(Garbage *garbage);

/* refresh.c */

/* With the lock held: makes `latest` from `parts`, dropping those without documents. */
void shard_publish(Shard *shard, bool visibly, Garbage *garbage);

/* A consistent state of a shard, to be made durable. */
typedef struct Snapshot {
    Wal *next_wal; /* If set beforehand, the log goes on there after the cut. */
    PartList parts;
    View *view;
    History history;
    int64_t max_seq_no;
} Snapshot;

/* Turns all writes so far into segments. `snapshot` may be NULL. */
bool shard_cut(Shard *shard, bool visibly, Snapshot *snapshot, Error *err);
void epoch_free(Epoch *epoch);
void shard_refresh_chore(Shard *shard);
void shard_spill_chore(Shard *shard);

/* write.c */

typedef enum WriteOrigin {
    WRITE_OWN,
    WRITE_FOLLOWED, /* It has the primary's stamp. */
    WRITE_REPLAYED, /* It is in the log already. */
} WriteOrigin;

/* Keeps the batches of a run in order. Starts zeroed; the shard's lock guards it. */
typedef struct Turns {
    size_t begun, ended;
    bool failed;
    Error failure;
} Turns;

/* Takes effect after the batches with lower numbers, which have started, unless any batch fails. */
bool shard_write_in_turn(Shard *shard, WriteBatch *batch, WriteOrigin origin, Turns *turns,
                         size_t number, Error *err);
void shard_expire_chore(Shard *shard);

/* run.c */

/* JSON_PADDING readable bytes follow `run`. */
bool shard_apply_run(Shard *shard, const Mapping *mapping, Str run, WriteOrigin origin, Error *err);

/* retention.c */

typedef struct LogSummary {
    int64_t first_seq_no; /* INT64_MAX if it is empty. */
    int64_t bytes;
} LogSummary;

Wal *shard_open_log(Shard *shard, uint64_t generation, Error *err);
bool log_summarize(const Wal *wal, LogSummary *summary, Error *err);
/* For the thread that is flushing. */
void shard_trim_log(Shard *shard);

/* flush.c */

/* With the lock held. */
void shard_mark_dirty(Shard *shard);
/* Between these two, no flush runs and the manifest stays as it is. */
void shard_begin_flushing(Shard *shard);
void shard_end_flushing(Shard *shard);
void shard_flush_chore(Shard *shard);

/* merge.c */

/* With the lock held: schedules what the policy asks for. */
void shard_consider_merges(Shard *shard);
/* Merges on this thread if the background has fallen far behind, which slows the writers. */
void shard_help_merging(Shard *shard);
void shard_small_merge_chore(Shard *shard);
void shard_large_merge_chore(Shard *shard);
void shard_dense_merge_chore(Shard *shard);

/* recovery.c */

/* Gives a folder that has the manifest's segments an empty log, and then the manifest. */
bool shard_create_from(const char *path, Manifest *manifest, Error *err);
bool shard_recover(Shard *shard, const ShardConfig *config, Error *err);
