/* Packs what all readers make into parcels, each of which becomes a bulk. */
#include "base/wait.h"
#include "connector/sync/stage/stages.h"

enum { PARCEL_BYTES = 1024 * 1024, PARCEL_DRAFTS = 4096, LINGER_MILLIS = 200 };

static void seal_locked(Sync *sync)
{
    queue_put(&sync->sealed, &sync->packing->queued);
    sync->packing = NULL;
}

static void pack(Parcel *parcel, Draft draft)
{
    /* The id and what follows it pad the body. */
    char *copy = arena_alloc_raw(parcel->arena, draft.body.len + MAX(draft.id.len, JSON_PADDING));
    if (draft.body.len)
        memcpy(copy, draft.body.ptr, draft.body.len);
    draft.body.ptr = copy;
    draft.id.ptr = memcpy(copy + draft.body.len, draft.id.ptr, draft.id.len);
    parcel->bytes += draft.body.len + draft.id.len;
    vec_push(parcel->arena, &parcel->drafts, draft);
}

bool parcel_add(Sync *sync, const Batch *batch, const Draft *drafts, size_t count, size_t weight)
{
    pthread_mutex_lock(&sync->packing_lock);
    if (!sync->packing && (sync->packing = queue_take(&sync->spare_parcels)))
        sync->packing->opened_millis = clock_millis();
    Parcel *parcel = sync->packing;
    if (parcel) {
        pthread_mutex_lock(&sync->lock);
        if (!parcel->pending.holds_any || batch->pending.from.count < parcel->pending.from.count)
            parcel->pending = batch->pending;
        pthread_mutex_unlock(&sync->lock);
        for (size_t i = 0; i < count; i++)
            pack(parcel, drafts[i]);
        parcel->weight += weight;
        if (parcel->bytes >= PARCEL_BYTES || parcel->drafts.len >= PARCEL_DRAFTS)
            seal_locked(sync);
    }
    pthread_mutex_unlock(&sync->packing_lock);
    return parcel != NULL;
}

void parcel_flush(Sync *sync, bool last)
{
    if (last)
        pthread_mutex_lock(&sync->packing_lock);
    else if (pthread_mutex_trylock(&sync->packing_lock) != 0)
        return;
    if (sync->packing && (last || clock_millis() - sync->packing->opened_millis >= LINGER_MILLIS))
        seal_locked(sync);
    pthread_mutex_unlock(&sync->packing_lock);
    if (last)
        queue_close(&sync->sealed);
}
