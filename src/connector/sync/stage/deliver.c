#include "connector/sync/stage/deliver.h"
#include "base/cpu.h"
#include "base/heap.h"
#include "base/wait.h"
#include "security/warrant.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    TOO_MANY_REQUESTS = 429,
    SERVICE_UNAVAILABLE = 503,
    FIRST_PAUSE_MILLIS = 25,
    LAST_PAUSE_MILLIS = 6400,
    NAP_MICROS = 10000,
    HEAVY_BYTES = 1024 * 1024,
    REFRESH_BYTES = 8 * 1024 * 1024,
    IDLE_BYTES_MAX = 36 * 1024 * 1024,
    ITEM_BYTES = 200, /* About what a write holds until a refresh, beside its body. */
};

/* What a bulk overwrites in an item, and another attempt needs. */
typedef struct Original {
    Str id, routing, body;
    SyncMark mark;
} Original;

static bool has_stopped(void *context)
{
    const Sync *sync = context;
    return sync->task.cancelled || sync->caller->cancelled;
}

void delivery_begin(Sync *sync, Task *task)
{
    task_begin(task, &sync->task.budget, sync->task.budget.limit);
    task->abandoned = has_stopped;
    task->abandoned_context = sync;
}

BulkItem delivery_item(const Sync *sync, WriteAction action, Str id)
{
    return (BulkItem){.action = action,
                      .index = sync->target.name,
                      .id = id,
                      .routing = sync->target.routing,
                      .pipeline = action == ACTION_INDEX ? sync->target.pipeline : STR_NONE};
}

static bool meets_overload(const BulkItem *item)
{
    return item->error && error_kind_status(item->error->kind) == TOO_MANY_REQUESTS;
}

static bool is_fatal(const BulkItem *item)
{
    switch (item->error ? item->error->kind : ERR_NONE) {
    case ERR_BREAKER: /* A document that never fits must not hold up the others for good. */
        return item->body.len < HEAVY_BYTES;
    case ERR_INDEX_NOT_FOUND:
    case ERR_INDEX_CLOSED:
    case ERR_BLOCKED:
    case ERR_CANCELLED:
    case ERR_CORRUPT:
    case ERR_IO:
        return true;
    default:
        return meets_overload(item) ||
               (item->error && error_kind_status(item->error->kind) == SERVICE_UNAVAILABLE);
    }
}

static bool pause_for(Sync *sync, int64_t millis)
{
    for (int64_t until = clock_millis() + millis; clock_millis() < until && !has_stopped(sync);)
        usleep(NAP_MICROS);
    return !has_stopped(sync);
}

/* Left alone, write buffers grow to the node's limit, which is more than a sync should take. */
static bool is_refresh_due(Sync *sync, const BulkItem *items, size_t count)
{
    size_t bytes = count * ITEM_BYTES;
    for (size_t i = 0; i < count; i++)
        bytes += items[i].body.len;
    size_t before = atomic_fetch_add(&sync->written_bytes, bytes);
    return before / REFRESH_BYTES != (before + bytes) / REFRESH_BYTES;
}

static void shed_memory(Sync *sync)
{
    int64_t documents;
    Error later;
    target_count(&sync->target, true, &documents, &later);
    /* What a merge has freed would otherwise stay for seconds, beside the next merge's. */
    HeapUse use;
    if (heap_measure(&use) && use.idle > IDLE_BYTES_MAX)
        heap_purge();
}

static void execute(Sync *sync, BulkItem *items, size_t count, Task *task)
{
    cpu_acquire();
    Warrant outer = warrant_begin(sync->target.writer, NEED_WRITE_ITEMS);
    bulk_execute(sync->node, &(Bulk){.items = items, .len = count}, task);
    warrant_swap(outer);
    if (is_refresh_due(sync, items, count))
        shed_memory(sync);
    cpu_release();
}

/* Sends the items that are `due` as they first were, and gives them the new outcomes. */
static void send_again(Sync *sync, BulkItem *items, const Original *originals, size_t count,
                       bool (*due)(const BulkItem *), Task *task)
{
    VEC(BulkItem) again = {0};
    VEC(size_t) places = {0};
    for (size_t i = 0; i < count; i++) {
        if (!due(&items[i]))
            continue;
        const Original *original = &originals[i];
        vec_push(NULL, &places, i);
        vec_push(NULL, &again,
                 (BulkItem){.action = items[i].action,
                            .index = sync->target.name,
                            .id = original->id,
                            .routing = original->routing,
                            .pipeline = items[i].pipeline,
                            .body = original->body,
                            .condition = items[i].condition,
                            .mark = {original->mark.owner,
                                     sync->was_reshaped ? 0 : original->mark.fingerprint}});
    }
    if (again.len)
        execute(sync, again.items, again.len, task);
    for (size_t i = 0; i < again.len; i++) {
        items[places.items[i]] = again.items[i];
        items[places.items[i]].repeated = true;
    }
    free(again.items);
    free(places.items);
}

static bool any(const BulkItem *items, size_t count, bool (*test)(const BulkItem *))
{
    for (size_t i = 0; i < count; i++)
        if (test(&items[i]))
            return true;
    return false;
}

static bool looks_clean(const BulkItem *item)
{
    return !item->error && item->result != RESULT_NOOP && item->mark.fingerprint;
}

static bool check_target(Sync *sync, Error *err)
{
    bool reshaped;
    if (!target_check(&sync->target, &reshaped, err))
        return false;
    if (reshaped)
        sync->was_reshaped = true;
    return true;
}

static void outlast_overload(Sync *sync, BulkItem *items, const Original *originals, size_t count,
                             Task *task)
{
    for (int64_t pause = FIRST_PAUSE_MILLIS;
         pause <= LAST_PAUSE_MILLIS && any(items, count, meets_overload) && pause_for(sync, pause);
         pause *= 2)
        send_again(sync, items, originals, count, meets_overload, task);
}

/* A fingerprint vouches for the pipelines as they were when the sync began. Once one is edited,
 * documents get none, and those that it may have met are written again without theirs. */
bool deliver(Sync *sync, BulkItem *items, size_t count, Task *task, Error *err)
{
    bool ok = count == 0 || check_target(sync, err);
    Original *originals = arena_alloc_raw(task->arena, count * sizeof *originals);
    for (size_t i = 0; i < count; i++) {
        BulkItem *item = &items[i];
        if (sync->was_reshaped)
            item->mark.fingerprint = 0;
        originals[i] = (Original){item->id, item->routing, item->body, item->mark};
        item->error = ok ? NULL : i ? items[0].error : item_error_pack(task->arena, err);
    }
    if (!ok || count == 0)
        return ok;
    execute(sync, items, count, task);
    outlast_overload(sync, items, originals, count, task);
    if (!check_target(sync, err))
        return false;
    if (sync->was_reshaped) {
        send_again(sync, items, originals, count, looks_clean, task);
        outlast_overload(sync, items, originals, count, task);
    }
    for (size_t i = 0; i < count; i++)
        if (is_fatal(&items[i]))
            return item_error_unpack(items[i].error, err);
    return true;
}

bool delivery_was_refused(const BulkItem *item)
{
    return item->error && !is_fatal(item);
}
