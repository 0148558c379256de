/* One shard of an index: its log, write buffers and segments. Safe from any thread. */
#pragma once
#include "base/settings.h"
#include "segment/source/writer.h"
#include "shard/view.h"

/* What all shards of a node share: the limit on write buffers, and the threads that refresh, flush
 * and merge in the background. */
typedef struct ShardRuntime ShardRuntime;

/* Write buffers, merges and recent deletions are charged to `budget`, which may be NULL. */
ShardRuntime *shard_runtime_start(size_t write_buffer_bytes, Budget *budget);
/* After every shard has closed. */
void shard_runtime_stop(ShardRuntime *runtime);

typedef struct Mapping Mapping;
typedef struct Shard Shard;

typedef struct ShardConfig {
    const char *path; /* The shard's own folder. */
    Str index_name;
    int number;
    const Settings *settings; /* Read at once, not kept. */
    const Mapping *mapping;   /* For the index sort, and for replaying the log. */
    SourceCodec *codec;       /* Outlives the shard. */
    ShardRuntime *runtime;
    Str copy_id;    /* That its files must have. */
    bool has_peers; /* Until it gets checkpoints, it neither flushes nor trims its log. */
    /* Optional. Called once if the shard fails, on any thread; it must not wait. */
    void (*on_failure)(void *context);
    void *context;
} ShardConfig;

/* Makes an empty shard's files, durably. */
bool shard_create(const char *path, Str copy_id, Error *err);
/* Recovers every acknowledged write. Missing or damaged files are an error. It takes writes of
 * its own after shard_lead. */
Shard *shard_open(const ShardConfig *config, Error *err);
/* Stops its background work and frees it. No other call may be running. With `flush`, the next
 * open has no log to replay. */
void shard_close(Shard *shard, bool flush);
void shard_update_settings(Shard *shard, const Settings *settings);
/* Ends waits for a refresh and forced merges with an error, now and later, so that callers leave.
 */
void shard_interrupt(Shard *shard);
/* False, with the cause, once the shard has failed. */
bool shard_check(Shard *shard, Error *err);

/* The caller releases the view. NULL if the shard has failed. */
View *shard_acquire_view(Shard *shard, Error *err);

bool shard_refresh(Shard *shard, Error *err);
bool shard_flush(Shard *shard, Error *err);
/* Merges down to `max_segments`, or as the merge policy would if that is 0. */
bool shard_force_merge(Shard *shard, int max_segments, bool only_expunge_deletes, Error *err);

/* All are int64, so that they add up as an array. */
typedef struct ShardStats {
    int64_t docs, deleted_docs, segments;
    int64_t store_bytes, buffer_bytes;
    int64_t log_operations, log_bytes;
    int64_t index_total, index_failed, index_millis, delete_total, noop_total;
    int64_t get_found, get_missing;
    int64_t refresh_total, refresh_millis, flush_total, flush_periodic, flush_millis;
    int64_t merge_current, merge_total, merge_millis, merge_docs, merge_bytes;
    int64_t max_seq_no;
} ShardStats;

ShardStats shard_stats(Shard *shard);

extern const Setting setting_refresh_interval, setting_gc_deletes, setting_flush_threshold,
    setting_log_retention, setting_max_merged_segment;
