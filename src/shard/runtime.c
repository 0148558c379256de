#include "shard/runtime.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/vec.h"
#include <time.h>

typedef struct LaneQueue {
    ShardRuntime *runtime;
    bool low_priority;
    pthread_cond_t wake;
    VEC(Chore *) chores;
    VEC(pthread_t) threads;
} LaneQueue;

struct ShardRuntime {
    pthread_mutex_t lock;
    pthread_cond_t chore_ended, room_freed;
    LaneQueue lanes[LANE_COUNT];
    bool stopping;
    Budget *budget;
    _Atomic size_t limit, merge_bytes;
    _Atomic uint64_t disk_reserve, disk_claimed;
    size_t open_bytes;
    _Atomic size_t held_bytes;     /* Open and closed. */
    VEC(BufferAccount *) accounts; /* Those with open bytes. */
};

Budget *runtime_budget(const ShardRuntime *runtime)
{
    return runtime->budget;
}

static void dequeue(LaneQueue *lane, Chore *chore)
{
    VEC_FOR_EACH(slot, &lane->chores)
        if (*slot == chore)
            *slot = lane->chores.items[--lane->chores.len];
    chore->queued = false;
}

static Chore *earliest_chore(const LaneQueue *lane)
{
    Chore *earliest = NULL;
    VEC_FOR_EACH(slot, &lane->chores)
        if (!(*slot)->running && (!earliest || (*slot)->due_millis < earliest->due_millis))
            earliest = *slot;
    return earliest;
}

static void run_chore(LaneQueue *lane, Chore *chore)
{
    ShardRuntime *runtime = lane->runtime;
    dequeue(lane, chore);
    chore->running = true;
    if (lane->chores.len > 0) /* Another thread must take over the watch. */
        pthread_cond_signal(&lane->wake);
    pthread_mutex_unlock(&runtime->lock);
    chore->run(chore->shard);
    pthread_mutex_lock(&runtime->lock);
    chore->running = false;
    pthread_cond_broadcast(&runtime->chore_ended);
}

static void *serve_lane(void *context)
{
    LaneQueue *lane = context;
    ShardRuntime *runtime = lane->runtime;
    if (lane->low_priority)
        cpu_lower_priority();
    pthread_mutex_lock(&runtime->lock);
    while (!runtime->stopping) {
        Chore *chore = earliest_chore(lane);
        if (!chore)
            pthread_cond_wait(&lane->wake, &runtime->lock);
        else if (chore->due_millis > clock_millis())
            timed_condition_wait(&lane->wake, &runtime->lock, chore->due_millis);
        else
            run_chore(lane, chore);
    }
    pthread_mutex_unlock(&runtime->lock);
    return NULL;
}

ShardRuntime *shard_runtime_start(size_t write_buffer_bytes, Budget *budget)
{
    ShardRuntime *runtime = memory_new(ShardRuntime);
    runtime->limit = write_buffer_bytes;
    runtime->merge_bytes = SIZE_MAX;
    runtime->budget = budget;
    pthread_mutex_init(&runtime->lock, NULL);
    pthread_cond_init(&runtime->chore_ended, NULL);
    pthread_cond_init(&runtime->room_freed, NULL);
    for (Lane which = 0; which < LANE_COUNT; which++) {
        LaneQueue *lane = &runtime->lanes[which];
        lane->runtime = runtime;
        lane->low_priority = which >= LANE_SMALL_MERGE;
        timed_condition_init(&lane->wake);
        unsigned half = MIN(cpu_slot_count(), 64) / 2;
        for (unsigned i = 0; i < MAX(half, lane->low_priority ? 1U : 2U); i++) {
            pthread_t thread;
            if (pthread_create(&thread, NULL, serve_lane, lane) != 0)
                abort();
            vec_push(NULL, &lane->threads, thread);
        }
    }
    return runtime;
}

void shard_runtime_stop(ShardRuntime *runtime)
{
    pthread_mutex_lock(&runtime->lock);
    runtime->stopping = true;
    pthread_mutex_unlock(&runtime->lock);
    for (Lane which = 0; which < LANE_COUNT; which++) {
        LaneQueue *lane = &runtime->lanes[which];
        pthread_cond_broadcast(&lane->wake);
        VEC_FOR_EACH(thread, &lane->threads)
            pthread_join(*thread, NULL);
        pthread_cond_destroy(&lane->wake);
        free(lane->threads.items);
        free(lane->chores.items);
    }
    pthread_cond_destroy(&runtime->chore_ended);
    pthread_cond_destroy(&runtime->room_freed);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime->accounts.items);
    free(runtime);
}

static void enqueue(ShardRuntime *runtime, Chore *chore, int64_t due_millis)
{
    LaneQueue *lane = &runtime->lanes[chore->lane];
    if (chore->retired || (chore->queued && chore->due_millis <= due_millis))
        return;
    if (!chore->queued)
        vec_push(NULL, &lane->chores, chore);
    chore->queued = true;
    chore->due_millis = due_millis;
    pthread_cond_signal(&lane->wake);
}

void runtime_schedule(ShardRuntime *runtime, Chore *chore, int64_t due_millis)
{
    pthread_mutex_lock(&runtime->lock);
    enqueue(runtime, chore, due_millis);
    pthread_mutex_unlock(&runtime->lock);
}

void runtime_retire(ShardRuntime *runtime, Chore *chore)
{
    pthread_mutex_lock(&runtime->lock);
    chore->retired = true;
    dequeue(&runtime->lanes[chore->lane], chore);
    while (chore->running)
        pthread_cond_wait(&runtime->chore_ended, &runtime->lock);
    pthread_mutex_unlock(&runtime->lock);
}

/* Half of the limit fills while the other half is being built. */
static void spill_largest_if_crowded(ShardRuntime *runtime)
{
    if (runtime->open_bytes <= runtime->limit / 2)
        return;
    BufferAccount *largest = runtime->accounts.items[0];
    VEC_FOR_EACH(account, &runtime->accounts)
        if ((*account)->open_bytes > largest->open_bytes)
            largest = *account;
    enqueue(runtime, largest->spill, clock_millis());
}

void runtime_set_limits(ShardRuntime *runtime, size_t write_buffer_bytes, size_t merge_bytes)
{
    pthread_mutex_lock(&runtime->lock);
    runtime->limit = write_buffer_bytes;
    runtime->merge_bytes = merge_bytes;
    spill_largest_if_crowded(runtime);
    pthread_cond_broadcast(&runtime->room_freed);
    pthread_mutex_unlock(&runtime->lock);
}

size_t runtime_merge_bytes(const ShardRuntime *runtime)
{
    return runtime->merge_bytes;
}

void runtime_set_disk_reserve(ShardRuntime *runtime, uint64_t bytes)
{
    runtime->disk_reserve = bytes;
}

bool runtime_claim_disk(ShardRuntime *runtime, uint64_t bytes, uint64_t available)
{
    bool fits = (runtime->disk_claimed += bytes) + runtime->disk_reserve < available;
    if (!fits)
        runtime_release_disk(runtime, bytes);
    return fits;
}

void runtime_release_disk(ShardRuntime *runtime, uint64_t bytes)
{
    runtime->disk_claimed -= bytes;
}

void runtime_buffers_grow(ShardRuntime *runtime, BufferAccount *account, size_t bytes)
{
    if (bytes == 0)
        return;
    budget_charge(runtime->budget, bytes);
    pthread_mutex_lock(&runtime->lock);
    if (account->open_bytes == 0)
        vec_push(NULL, &runtime->accounts, account);
    account->open_bytes += bytes;
    runtime->open_bytes += bytes;
    runtime->held_bytes += bytes;
    spill_largest_if_crowded(runtime);
    pthread_mutex_unlock(&runtime->lock);
}

size_t runtime_buffers_close(ShardRuntime *runtime, BufferAccount *account)
{
    pthread_mutex_lock(&runtime->lock);
    size_t bytes = account->open_bytes;
    account->open_bytes = 0;
    runtime->open_bytes -= bytes;
    VEC_FOR_EACH(slot, &runtime->accounts)
        if (*slot == account)
            *slot = runtime->accounts.items[--runtime->accounts.len];
    /* A request to spill that came in before this was about the same bytes. */
    dequeue(&runtime->lanes[account->spill->lane], account->spill);
    spill_largest_if_crowded(runtime);
    pthread_mutex_unlock(&runtime->lock);
    return bytes;
}

void runtime_buffers_free(ShardRuntime *runtime, size_t bytes)
{
    budget_release(runtime->budget, bytes);
    pthread_mutex_lock(&runtime->lock);
    runtime->held_bytes -= bytes;
    pthread_cond_broadcast(&runtime->room_freed);
    pthread_mutex_unlock(&runtime->lock);
}

void runtime_await_room(ShardRuntime *runtime)
{
    if (LIKELY(runtime->held_bytes <= runtime->limit))
        return;
    bool held = cpu_pause();
    pthread_mutex_lock(&runtime->lock);
    while (runtime->held_bytes > runtime->limit)
        pthread_cond_wait(&runtime->room_freed, &runtime->lock);
    pthread_mutex_unlock(&runtime->lock);
    cpu_resume(held);
}
