/* Skips what the ledger has as it is, and deals the rest out to the readers. */
#include "base/hash.h"
#include "connector/sync/stage/stages.h"
#include "node/write/bulk.h"
#include <glib.h>

/* A download is worth a hand-over of its own; a description is not. */
enum { DESCRIBED_RUN = 256 };

typedef struct Comparer {
    Sync *sync;
    Arena *scratch; /* For one batch. */
    DocumentWriter writer;
    ListPlace place;
    bool hashes_fields;
    bool has_trusted; /* That an earlier attempt forced the first items already. */
} Comparer;

static Str document_id(Str id, Arena *arena)
{
    if (id.len > 0 && id.len <= ID_BYTES_MAX && str_is_utf8(id))
        return id;
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)id.ptr, id.len);
    Str hashed = arena_copy_str(arena, str_from(digest));
    g_free(digest);
    return hashed;
}

static bool gather(Comparer *comparer, Batch *batch, Wanted *wanted, size_t count, Error *err)
{
    const Sync *sync = comparer->sync;
    SourceItem **items = arena_array(comparer->scratch, SourceItem *, count);
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        if (wanted[i].is_gathered || wanted[i].item->problem)
            continue;
        wanted[i].is_gathered = true;
        items[len++] = wanted[i].item;
    }
    return len == 0 || !sync->type->gather ||
           sync->type->gather(sync->source, items, len, batch->listed.arena, err);
}

/* An item that cannot be described gets no fingerprint, so a reader will meet its fault. */
static void hash_fields(Comparer *comparer, const Wanted *wanted, Arena *scratch)
{
    Sync *sync = comparer->sync;
    SourceItem *item = wanted->item;
    JsonWriter *out = &comparer->writer.out;
    const Json *document = NULL;
    Error later;
    arena_reset(scratch);
    json_rewind(out, (JsonMark){0});
    if (!item->problem &&
        document_open(sync, &comparer->writer, item, wanted->entry.id, scratch, &later)) {
        json_end_object(out);
        document = json_parse_padded(scratch, buf_str(&out->buf), &later);
    }
    item->unsure |= !document;
    sync->has_described |= document != NULL;
    if (document)
        item->evidence = evidence_of_fields(document, sync->plan->change_fields, item->evidence,
                                            sync->fields_seen);
}

static bool look_up(Comparer *comparer, Wanted *all, size_t count, Error *err)
{
    Sync *sync = comparer->sync;
    LedgerEntry *entries = arena_array(comparer->scratch, LedgerEntry, count);
    for (size_t i = 0; i < count; i++) {
        const SourceItem *item = all[i].item;
        entries[i].id = all[i].entry.id;
        entries[i].ignored = item->modified_millis ? sync->detector->ignored : 0;
        if (!item->unsure)
            entries[i].fingerprint =
                fingerprint_of(sync->shape, entries[i].id, item->evidence, item->modified_millis);
    }
    bool ok = true;
    if (sync->ledger) {
        ok = ledger_compare(sync_enter_ledger(sync), entries, count, err);
        sync_leave_ledger(sync);
    }
    for (size_t i = 0; i < count; i++)
        all[i].entry = entries[i];
    return ok;
}

static bool lose_order(Sync *sync, Error *err)
{
    sync->is_reordered = true;
    return error_set(err, ERR_UNAVAILABLE, "the source now lists its items in another order");
}

/* A sync that skips nothing may still skip what an earlier attempt at its job has written. Only the
 * order of the listing tells those items, so it is checked once they are past. */
static bool follow_order(Comparer *comparer, Str id, bool *was_settled, Error *err)
{
    const ListPlace *settled = &comparer->sync->earlier.settled;
    ListPlace *place = &comparer->place;
    *was_settled = place->count < settled->count;
    place->count++;
    place->id_sum += hash_bytes(id.ptr, id.len, 0);
    if (place->count != settled->count || place->id_sum == settled->id_sum)
        return true;
    return lose_order(comparer->sync, err);
}

static const char *find_clash(const Sync *sync, Standing standing)
{
    if (standing == STANDING_REPEATED)
        return "the source lists this id more than once";
    if (standing == STANDING_RIVAL && sync->plan->shares_index && !sync->plan->force)
        return "another connector has a document with this id in the index. A sync with [force] "
               "takes it over";
    return NULL;
}

/* An old copy is still to be deleted, which takes the usual way. */
static bool stays_dropped(const Sync *sync, const Wanted *wanted)
{
    return sync->detector->skips && !is_owned(wanted->entry.standing) && !wanted->item->problem &&
           drops_had(&sync->drops, wanted->entry.fingerprint);
}

/* Moves the items that need work to the front. */
static bool choose(Comparer *comparer, Wanted *all, size_t *count, Error *err)
{
    Sync *sync = comparer->sync;
    const StrMap *failed_before = &sync->failures.earlier;
    size_t chosen = 0;
    int64_t skipped = 0;
    for (const Wanted *wanted = all; wanted < all + *count; wanted++) {
        const LedgerEntry *entry = &wanted->entry;
        bool may_skip = true;
        if (!sync->detector->skips && !follow_order(comparer, entry->id, &may_skip, err))
            return false;
        const char *clash = find_clash(sync, entry->standing);
        if (clash)
            sync_note_failure(sync, entry->id, STAGE_INDEX, str_from(clash));
        else if (may_skip && entry->standing == STANDING_CURRENT && !wanted->item->problem &&
                 !(failed_before->len && str_map_get(failed_before, entry->id)))
            skipped++;
        else if (stays_dropped(sync, wanted))
            sync_note_drop(sync, entry->fingerprint);
        else
            all[chosen++] = *wanted;
    }
    comparer->has_trusted |= skipped > 0 && !sync->detector->skips;
    sync_count(sync, (SyncCounts){.skipped = skipped});
    *count = chosen;
    return true;
}

static void deal(Sync *sync, Batch *batch, const Wanted *chosen, size_t count)
{
    Arena *arena = batch->listed.arena;
    size_t each = sync->wants_content ? 1 : DESCRIBED_RUN;
    size_t run_count = (count + each - 1) / each;
    Wanted *kept = arena_copy(arena, chosen, count * sizeof *chosen);
    Run *runs = arena_array(arena, Run, run_count);
    batch->holders += run_count;
    for (size_t i = 0; i < run_count; i++) {
        runs[i] = (Run){.batch = batch, .items = kept + i * each, MIN(each, count - i * each)};
        queue_put(&sync->runs, &runs[i].queued);
    }
}

static bool compare_batch(Comparer *comparer, Batch *batch, Error *err)
{
    Sync *sync = comparer->sync;
    size_t count = batch->listed.len;
    ListPlace from = comparer->place;
    arena_reset(comparer->scratch);
    Wanted *all = arena_array(comparer->scratch, Wanted, count);
    for (size_t i = 0; i < count; i++) {
        all[i].item = &batch->listed.items[i];
        all[i].entry.id = document_id(all[i].item->id, batch->listed.arena);
    }
    if (comparer->hashes_fields) {
        if (!gather(comparer, batch, all, count, err))
            return false;
        Arena *scratch = arena_create_child(comparer->scratch);
        for (size_t i = 0; i < count; i++)
            hash_fields(comparer, &all[i], scratch);
    }
    bool describes = !sync->plan->dry_run || sync_rules_exclude_any(sync->rules);
    if (!look_up(comparer, all, count, err) || !choose(comparer, all, &count, err) ||
        (describes && !gather(comparer, batch, all, count, err)))
        return false;
    pthread_mutex_lock(&sync->lock);
    batch->pending = (Pending){true, from};
    sync->compared = comparer->place;
    pthread_mutex_unlock(&sync->lock);
    if (count > 0)
        deal(sync, batch, all, count);
    return true;
}

bool stage_compare(Sync *sync, Error *err)
{
    Comparer comparer = {.sync = sync,
                         .scratch = arena_create(&sync->task.budget),
                         .hashes_fields =
                             sync->plan->change_fields.len && !sync->type->hashes_change_fields};
    bool ok = true;
    for (Batch *batch; ok && (batch = queue_take(&sync->listed));) {
        batch->holders = 1;
        ok = task_check(&sync->task, err) &&
             (batch->listed.len == 0 || compare_batch(&comparer, batch, err));
        batch_release(sync, batch);
    }
    ok = ok && task_check(&sync->task, err);
    if (ok && comparer.has_trusted && comparer.place.count < sync->earlier.settled.count)
        ok = lose_order(sync, err);
    document_writer_free(&comparer.writer);
    arena_free(comparer.scratch);
    if (ok)
        queue_close(&sync->runs);
    return ok;
}
