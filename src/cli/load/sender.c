#include "cli/load/sender.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cli/api.h"

enum { LANES = 3, BATCH_BYTES = 4 << 20, BATCH_RECORDS = 20000 };

typedef struct Lane {
    Sender *sender;
    pthread_t thread;
    HttpClient *client;
    Bulk filling; /* The reading thread's. */
    Bulk sending; /* The lane's while it is busy. */
    bool busy;
} Lane;

struct Sender {
    BulkTarget target;
    Lane lanes[LANES];
    size_t started_lanes;
    size_t batch_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool finishing, failed;
    Error failure;
};

static void *run_lane(void *argument)
{
    Lane *lane = argument;
    Sender *sender = lane->sender;
    pthread_mutex_lock(&sender->lock);
    while (lane->busy || !sender->finishing) {
        if (!lane->busy) {
            pthread_cond_wait(&sender->changed, &sender->lock);
            continue;
        }
        pthread_mutex_unlock(&sender->lock);
        Error err;
        bool ok = bulk_deliver(&lane->sending, lane->client, &sender->target, &err);
        pthread_mutex_lock(&sender->lock);
        if (!ok && !sender->failed)
            sender->failure = err;
        sender->failed |= !ok;
        lane->busy = false;
        pthread_cond_broadcast(&sender->changed);
    }
    pthread_mutex_unlock(&sender->lock);
    return NULL;
}

static void await_lane_locked(Lane *lane)
{
    while (lane->busy)
        pthread_cond_wait(&lane->sender->changed, &lane->sender->lock);
}

static bool dispatch(Lane *lane, Error *err)
{
    Sender *sender = lane->sender;
    pthread_mutex_lock(&sender->lock);
    await_lane_locked(lane);
    if (!sender->failed) {
        Bulk emptied = lane->sending;
        lane->sending = lane->filling;
        lane->filling = emptied;
        lane->busy = true;
        pthread_cond_broadcast(&sender->changed);
    }
    if (sender->batch_count++ == 0)
        await_lane_locked(lane);
    bool ok = !sender->failed;
    if (!ok)
        *err = sender->failure;
    pthread_mutex_unlock(&sender->lock);
    return ok;
}

bool sender_add(Sender *sender, const Record *record, Error *err)
{
    uint64_t choice = sender->batch_count;
    if (choice && record->id.len)
        choice = hash_bytes(record->id.ptr, record->id.len, 0);
    Lane *lane = &sender->lanes[choice % LANES];
    bulk_add(&lane->filling, record);
    return (lane->filling.body.len < BATCH_BYTES && lane->filling.items.len < BATCH_RECORDS) ||
           dispatch(lane, err);
}

static void stop(Sender *sender)
{
    pthread_mutex_lock(&sender->lock);
    sender->finishing = true;
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
    for (size_t i = 0; i < LANES; i++) {
        Lane *lane = &sender->lanes[i];
        if (i < sender->started_lanes)
            pthread_join(lane->thread, NULL);
        http_client_free(lane->client);
        bulk_free(&lane->filling);
        bulk_free(&lane->sending);
    }
}

Sender *sender_start(const Arguments *arguments, BulkTarget target, Error *err)
{
    Sender *sender = memory_new(Sender);
    *sender = (Sender){
        .target = target, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (; sender->started_lanes < LANES; sender->started_lanes++) {
        Lane *lane = &sender->lanes[sender->started_lanes];
        *lane = (Lane){.sender = sender, .client = api_client_create(arguments, err)};
        if (!lane->client || (pthread_create(&lane->thread, NULL, run_lane, lane) != 0 &&
                              !error_set(err, ERR_INTERNAL, "cannot start a thread"))) {
            stop(sender);
            free(sender);
            return NULL;
        }
    }
    return sender;
}

bool sender_finish(Sender *sender, Error *err)
{
    for (size_t i = 0; i < LANES; i++)
        if (sender->lanes[i].filling.items.len)
            dispatch(&sender->lanes[i], err);
    stop(sender);
    bool ok = !sender->failed;
    if (!ok)
        *err = sender->failure;
    free(sender);
    return ok;
}
