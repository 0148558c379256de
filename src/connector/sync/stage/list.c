/* Runs ahead of the other stages, as far as there are spare batches. */
#include "base/hash.h"
#include "connector/sync/stage/stages.h"
#include "json/compose.h"

static const char access_query[] =
    "{\"bool\":{\"should\":[{\"bool\":{\"must_not\":{\"exists\":{\"field\":\"" ACCESS_FIELD
    "\"}}}},{\"terms\":{\"" ACCESS_FIELD ".keyword\":{{#toJson}}access_control{{/toJson}}}}]}}";

static Batch *take_batch(Sync *sync, Error *err)
{
    Batch *batch = queue_take(&sync->spare_batches);
    if (!batch) {
        error_set(err, ERR_CANCELLED, "task cancelled");
        return NULL;
    }
    batch->listed = (SourceBatch){.arena = batch->listed.arena};
    return batch;
}

static bool list_items(Sync *sync, Error *err)
{
    for (bool last = false; !last;) {
        Batch *batch = take_batch(sync, err);
        if (!batch || !task_check(&sync->task, err) ||
            !sync->type->list(sync->source, &batch->listed, err))
            return false;
        const SourceBatch *listed = &batch->listed;
        if (listed->gap.len || listed->gap_reason.len) {
            sync->has_gap = true;
            sync_note_failure(sync, listed->gap, STAGE_LIST, listed->gap_reason);
        }
        last = listed->last;
        if (last)
            sync->cursor = arena_copy_str(sync->listing_arena, listed->cursor);
        queue_put(&sync->listed, &batch->queued);
    }
    return true;
}

typedef struct IdentityLister {
    Sync *sync;
    Batch *batch;
} IdentityLister;

/* An item's own is its members, as a Str. */
static bool take_identity(void *context, Str id, Str identity_json, StrList grants, Error *err)
{
    IdentityLister *lister = context;
    if (!lister->batch && !(lister->batch = take_batch(lister->sync, err)))
        return false;
    SourceBatch *listed = &lister->batch->listed;
    if (!listed->items)
        listed->items = arena_array(listed->arena, SourceItem, SOURCE_BATCH_ITEMS);
    JsonWriter out = {0};
    json_key(&out, "identity");
    json_raw(&out, identity_json);
    json_put_object(&out, "query");
    json_put_object(&out, "template");
    json_put_object(&out, "params");
    json_put_strings(&out, "access_control", grants);
    json_end_object(&out);
    json_put_text(&out, "source", access_query);
    json_end_object(&out);
    json_end_object(&out);
    Str members = buf_move_to_arena(&out.buf, listed->arena);
    listed->items[listed->len++] =
        (SourceItem){.id = arena_copy_str(listed->arena, id),
                     .evidence = hash_bytes(members.ptr, members.len, lister->sync->owner),
                     .own = arena_copy(listed->arena, &members, sizeof members)};
    if (listed->len == SOURCE_BATCH_ITEMS || arena_size(listed->arena) >= SOURCE_BATCH_BYTES) {
        queue_put(&lister->sync->listed, &lister->batch->queued);
        lister->batch = NULL;
    }
    return true;
}

static bool describe_identity(void *source UNUSED, const SourceItem *item, Arena *scratch UNUSED,
                              JsonWriter *out, Error *err UNUSED)
{
    json_put_text(out, "created_at", "1970-01-01T00:00:00.000Z");
    json_raw(out, *(const Str *)item->own);
    return true;
}

const SourceType identity_source_type = {.describe = describe_identity, .readers = 1};

static bool list_identities(Sync *sync, Error *err)
{
    IdentityLister lister = {sync, NULL};
    if (!sync->plan->source->identities(sync->source, take_identity, &lister, err))
        return false;
    if (lister.batch)
        queue_put(&sync->listed, &lister.batch->queued);
    return true;
}

bool stage_list(Sync *sync, Error *err)
{
    bool ok = sync->type->list ? list_items(sync, err) : list_identities(sync, err);
    if (ok)
        queue_close(&sync->listed);
    return ok;
}
