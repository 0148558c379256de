/* The shards' side of ShardRuntime: chores that run in the background when due, and the account of
 * write buffers. A shard with nothing due costs the runtime no work.
 *
 * Only runtime_retire and runtime_await_room wait; the rest may be called under a shard's lock. */
#pragma once
#include "base/wait.h"
#include "shard/shard.h"

/* Each has threads of its own, so that a long chore never holds up a short one. */
typedef enum Lane {
    LANE_REFRESH,
    LANE_FLUSH,
    LANE_SMALL_MERGE,
    LANE_LARGE_MERGE,
    LANE_DENSE_MERGE,
    LANE_COUNT,
} Lane;

/* Runs on one thread at a time, without a CPU slot. */
typedef struct Chore {
    Lane lane;
    void (*run)(Shard *shard);
    Shard *shard;
    int64_t due_millis;
    bool queued, running, retired;
} Chore;

Budget *runtime_budget(const ShardRuntime *runtime);
/* `merge_bytes` is the memory that a merge should stay within; at first there is no limit. */
void runtime_set_limits(ShardRuntime *runtime, size_t write_buffer_bytes, size_t merge_bytes);
size_t runtime_merge_bytes(const ShardRuntime *runtime);
/* The disk space that merges leave free; at first none. */
void runtime_set_disk_reserve(ShardRuntime *runtime, uint64_t bytes);
/* Whether a merge of `bytes` fits in `available`, beside the reserve and the merges under way. If
 * so, the space is its own until runtime_release_disk. */
bool runtime_claim_disk(ShardRuntime *runtime, uint64_t bytes, uint64_t available);
void runtime_release_disk(ShardRuntime *runtime, uint64_t bytes);
/* A chore that is already queued keeps the earlier time. */
void runtime_schedule(ShardRuntime *runtime, Chore *chore, int64_t due_millis);
/* Waits until the chore is not running. It never runs again. */
void runtime_retire(ShardRuntime *runtime, Chore *chore);

/* One shard's write buffers. */
typedef struct BufferAccount {
    size_t open_bytes; /* In buffers that still take documents. */
    Chore *spill;      /* Turns them into segments. */
} BufferAccount;

void runtime_buffers_grow(ShardRuntime *runtime, BufferAccount *account, size_t bytes);
/* The account's buffers have closed. They count until runtime_buffers_free gets the result. */
size_t runtime_buffers_close(ShardRuntime *runtime, BufferAccount *account);
void runtime_buffers_free(ShardRuntime *runtime, size_t bytes);
/* Holds a writer back while the buffers are over the limit. */
void runtime_await_room(ShardRuntime *runtime);
