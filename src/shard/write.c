/* A batch takes the lock twice. The first time it gets a buffer and the recent state of its ids.
 * Then, unlocked, it looks in the segments and buffers the documents that would be accepted. The
 * second time it checks them again, logs them and makes them the latest of their ids. */
#include "base/clock.h"
#include "base/memory.h"
#include "segment/level.h"
#include "shard/lookup.h"

enum {
    BUFFER_SPILL_BYTES = 64 << 20,
    BUFFER_FULL_BYTES = 256 << 20,
    SHARD_DOCS_MAX = INT32_MAX - 128,
};

typedef struct Pending {
    Lookup *lookup;        /* NULL for an append, whose id is known to be new. */
    const VersionKey *key; /* With a look-up. */
    uint32_t doc;          /* In the buffer; NO_DOC if it has none there. */
    uint64_t log_offset;
} Pending;

typedef struct Writing {
    Shard *shard;
    WriteBatch *batch;
    WriteOrigin origin;
    Turns *turns; /* NULL for the shard's own writes. */
    size_t turn;
    WriteBuffer *buffer;
    View *view;
    Buf records;
    Pending *pending;
    SoughtIds *sought;
    Lookup *lookups; /* Of those ids. */
} Writing;

static WriteBuffer *take_buffer(Shard *shard)
{
    Epoch *epoch = &shard->epoch;
    if (epoch->idle.len > 0)
        return epoch->idle.items[--epoch->idle.len];
    WriteBuffer *buffer = memory_new(WriteBuffer);
    buffer->part = part_create();
    vec_push(NULL, &epoch->buffers, buffer);
    return buffer;
}

static bool has_room_for_documents(const Shard *shard, size_t count, Error *err)
{
    uint64_t docs = count + shard->epoch.doc_count + shard->sealed.doc_count;
    VEC_FOR_EACH(segment, shard->latest)
        docs += segment->doc_count + segment_nested_count(segment->segment, NULL);
    return count == 0 || docs <= SHARD_DOCS_MAX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Number of documents in the shard cannot exceed [%d]", SHARD_DOCS_MAX);
}

static size_t documents_in(const Operation *operation)
{
    return operation->kind == OPERATION_DELETE ? 0 : 1 + operation->document.nested_count;
}

/* With the lock held. False once any batch of the run has failed. */
static bool await_turn(const Writing *writing, const size_t *count, Error *err)
{
    while (*count != writing->turn && !writing->turns->failed)
        shard_wait(writing->shard);
    if (writing->turns->failed)
        *err = writing->turns->failure;
    return !writing->turns->failed;
}

static void pass_turn(const Writing *writing, size_t *count, bool ok, const Error *err)
{
    ++*count;
    if (!ok) {
        writing->turns->failed = true;
        writing->turns->failure = *err;
    }
    pthread_cond_broadcast(&writing->shard->changed);
}

static bool begin_writing(Writing *writing, Error *err)
{
    Shard *shard = writing->shard;
    const WriteBatch *batch = writing->batch;
    size_t documents = 0;
    SoughtIds *sought = writing->sought;
    sought->len = 0;
    for (size_t i = 0; i < batch->len; i++) {
        const Operation *operation = &batch->items[i].operation;
        documents += documents_in(operation);
        writing->pending[i] = (Pending){.doc = NO_DOC};
        if (operation->kind == OPERATION_APPEND)
            continue;
        writing->pending[i].lookup = &writing->lookups[sought->len];
        writing->pending[i].key = &sought->keys[sought->len];
        sought_ids_add(sought, operation->document.id);
    }

    shard_lock(shard);
    /* A batch that began out of turn could wait for one that a cut holds back. */
    bool ok = !writing->turns || await_turn(writing, &writing->turns->begun, err);
    while (shard->cutting)
        shard_wait(shard);
    ok = ok && shard_check(shard, err) &&
         (writing->origin != WRITE_OWN || has_room_for_documents(shard, documents, err));
    if (writing->turns)
        pass_turn(writing, &writing->turns->begun, ok, err);
    if (ok) {
        shard->writers++;
        writing->buffer = take_buffer(shard);
        writing->view = view_retain(shard->latest);
        lookup_recent_many(shard, sought, writing->lookups);
    }
    shard_unlock(shard);
    return ok;
}

static void judge(Write *write, const Lookup *lookup)
{
    write->previous = lookup ? lookup->state : (DocState){0};
    write->conflict = !condition_holds(&write->condition, &write->previous);
}

static bool buffer_documents(Writing *writing, Error *err)
{
    WriteBuffer *buffer = writing->buffer;
    if (!lookup_many_in_view(writing->view, writing->sought, writing->lookups, err))
        return false;
    for (size_t i = 0; i < writing->batch->len; i++) {
        Write *write = &writing->batch->items[i];
        Pending *pending = &writing->pending[i];
        const Document *document = &write->operation.document;
        judge(write, pending->lookup);
        if (write->conflict || write->operation.kind == OPERATION_DELETE)
            continue;
        if (!buffer->builder) {
            buffer->builder = segment_builder_create(writing->shard->codec);
            segment_builder_sort(buffer->builder, writing->shard->order);
        }
        pending->doc = segment_builder_add(buffer->builder, document);
        buffer->source_bytes += document->source.len;
    }
    return true;
}

/* Another writer, a refresh or a merge may have come in between. */
static bool look_up_again(Writing *writing, VersionKey key, Lookup *lookup, Error *err)
{
    Shard *shard = writing->shard;
    Lookup again = lookup_recent(shard, key);
    if (again.recent || writing->view != shard->latest)
        *lookup = again;
    if (lookup->recent)
        return true;
    if (writing->view != shard->latest && !lookup_in_view(shard->latest, key.id, lookup, err))
        return false;
    if (lookup->state.presence == DOC_LIVE)
        lookup->part = shard->parts.items[lookup->segment];
    return true;
}

static void stamp_write(const Shard *shard, Write *write, int64_t seq_no)
{
    Operation *operation = &write->operation;
    bool is_new_point = operation->document.tsid.len && write->previous.presence == DOC_UNKNOWN;
    operation->seq_no = seq_no;
    operation->stamp =
        (DocStamp){is_new_point ? shard->new_point_seq_no : seq_no, shard->primary_term,
                   condition_next_version(&write->condition, &write->previous)};
}

static bool decide_and_log(Writing *writing, Error *err)
{
    Shard *shard = writing->shard;
    int64_t seq_no = shard->max_seq_no;
    for (size_t i = 0; i < writing->batch->len; i++) {
        Write *write = &writing->batch->items[i];
        Pending *pending = &writing->pending[i];
        Operation *operation = &write->operation;
        if (!write->conflict && pending->lookup) {
            if (!look_up_again(writing, *pending->key, pending->lookup, err))
                return false;
            judge(write, pending->lookup);
        }
        if (write->conflict || writing->origin == WRITE_REPLAYED)
            continue;
        if (writing->origin == WRITE_OWN)
            stamp_write(shard, write, ++seq_no);
        size_t start = wal_record_begin(&writing->records);
        operation_encode(operation, &writing->records);
        wal_record_end(shard->wal, &writing->records, start);
        pending->log_offset = wal_end(shard->wal) + start;
    }
    return writing->records.len == 0 || wal_append(shard->wal, buf_str(&writing->records), err);
}

static void apply_write(Writing *writing, const Operation *operation, const Pending *pending,
                        int64_t now_millis)
{
    Shard *shard = writing->shard;
    Str id = operation->document.id;
    if (pending->lookup && pending->lookup->part)
        vec_push(NULL, &pending->lookup->part->doomed, pending->lookup->doc);
    VersionEntry *entry = version_map_add(&shard->epoch.versions, id, operation->stamp);
    shard->max_seq_no = operation->seq_no;
    history_extend(&shard->history, operation->stamp.primary_term, operation->seq_no);
    if (operation->stamp.seq_no != operation->seq_no)
        shard->last_point_seq_no = operation->seq_no;
    if (operation->kind == OPERATION_DELETE) {
        shard->new_point_seq_no = operation->seq_no + 1;
        if (!shard->tombstones.young.arena)
            shard_schedule(shard, CHORE_EXPIRE, shard->gc_deletes_millis);
        tombstones_add(&shard->tombstones, id, operation->stamp, now_millis,
                       runtime_budget(shard->runtime));
        shard->counters.delete_total += writing->origin != WRITE_REPLAYED;
        return;
    }
    entry->part = writing->buffer->part;
    entry->doc = pending->doc;
    entry->log_offset = pending->log_offset;
    segment_builder_stamp(writing->buffer->builder, pending->doc, operation->stamp);
    shard->counters.index_total += writing->origin != WRITE_REPLAYED;
}

static void note_write(Shard *shard, int64_t now_millis)
{
    shard->last_write_millis = now_millis;
    if (!shard->epoch.written && shard->refresh_interval_millis > 0)
        shard_schedule(shard, CHORE_REFRESH, shard->refresh_interval_millis);
    shard->epoch.written = true;
    shard_mark_dirty(shard);
}

static void settle_writes(Writing *writing, bool logged)
{
    Shard *shard = writing->shard;
    int64_t now_millis = clock_millis(), seq_no_before = shard->max_seq_no;
    for (size_t i = 0; i < writing->batch->len; i++) {
        const Write *write = &writing->batch->items[i];
        const Pending *pending = &writing->pending[i];
        shard->epoch.doc_count += pending->doc != NO_DOC ? documents_in(&write->operation) : 0;
        if (logged && !write->conflict) {
            apply_write(writing, &write->operation, pending, now_millis);
        } else if (pending->doc != NO_DOC) {
            /* A stamp like its neighbours' packs best. */
            bool is_point = write->operation.document.tsid.len > 0;
            DocStamp stamp = {is_point ? shard->new_point_seq_no : MAX(shard->max_seq_no, 0),
                              shard->primary_term, 1};
            segment_builder_stamp(writing->buffer->builder, pending->doc, stamp);
            vec_push(NULL, &writing->buffer->part->doomed, pending->doc);
        }
    }
    if (shard->max_seq_no != seq_no_before)
        note_write(shard, now_millis);
}

static size_t growth(size_t *charged, size_t now)
{
    size_t more = now > *charged ? now - *charged : 0;
    *charged += more;
    return more;
}

static void give_buffer_back(Shard *shard, WriteBuffer *buffer, size_t buffer_bytes)
{
    Epoch *epoch = &shard->epoch;
    size_t more = growth(&buffer->charged_bytes, buffer_bytes) +
                  growth(&epoch->charged_version_bytes, version_map_memory(&epoch->versions));
    epoch->bytes += more;
    runtime_buffers_grow(shard->runtime, &shard->account, more);
    if (buffer_bytes > BUFFER_SPILL_BYTES)
        shard_schedule(shard, CHORE_SPILL, 0);
    if (buffer_bytes < BUFFER_FULL_BYTES)
        vec_push(NULL, &epoch->idle, buffer);
    if (--shard->writers == 0 && shard->cutting)
        pthread_cond_broadcast(&shard->changed);
}

static bool apply_batch(Writing writing, Error *err)
{
    Shard *shard = writing.shard;
    const WriteBatch *batch = writing.batch;
    if (batch->len == 0)
        return true;
    runtime_await_room(shard->runtime);
    int64_t start_nanos = clock_nanos();
    Pending pending[BATCH_WRITES_MAX];
    _Static_assert((int)BATCH_WRITES_MAX <= (int)SOUGHT_IDS_MAX, "a batch is sought at once");
    SoughtIds sought;
    Lookup lookups[BATCH_WRITES_MAX];
    writing.pending = pending;
    writing.sought = &sought;
    writing.lookups = lookups;
    if (!begin_writing(&writing, err))
        return shard_blame(shard, err);
    bool ok = buffer_documents(&writing, err), logs = writing.origin != WRITE_REPLAYED;
    const SegmentBuilder *builder = writing.buffer->builder;
    size_t buffer_bytes = builder ? segment_builder_memory(builder) : 0;
    if (logs)
        buf_reserve(&writing.records, batch->source_bytes + batch->len * 64);

    shard_lock(shard);
    ok = ok && (!writing.turns || await_turn(&writing, &writing.turns->ended, err)) &&
         shard_check(shard, err) && decide_and_log(&writing, err);
    bool broken = !ok && logs && wal_is_broken(shard->wal);
    settle_writes(&writing, ok);
    if (writing.turns)
        pass_turn(&writing, &writing.turns->ended, ok, err);
    give_buffer_back(shard, writing.buffer, buffer_bytes);
    shard->index_nanos += clock_nanos() - start_nanos;
    shard_unlock(shard);

    buf_free(&writing.records);
    view_release(writing.view);
    return ok || (broken ? shard_fail(shard, err) : shard_blame(shard, err));
}

bool shard_write(Shard *shard, WriteBatch *batch, Error *err)
{
    /* A deletion is remembered for a while, whatever is refreshed or flushed. */
    for (size_t i = 0; i < batch->len; i++)
        if (batch->items[i].operation.kind == OPERATION_DELETE &&
            !budget_check(runtime_budget(shard->runtime), err))
            return false;
    return apply_batch((Writing){.shard = shard, .batch = batch}, err);
}

bool shard_write_in_turn(Shard *shard, WriteBatch *batch, WriteOrigin origin, Turns *turns,
                         size_t number, Error *err)
{
    return apply_batch(
        (Writing){.shard = shard, .batch = batch, .origin = origin, .turns = turns, .turn = number},
        err);
}

bool shard_sync(Shard *shard, Error *err)
{
    /* Earlier generations were synced before this one took its first record. */
    shard_lock(shard);
    Wal *wal = wal_retain(shard->wal);
    shard_unlock(shard);
    bool ok = wal_sync(wal, err);
    wal_release(wal);
    return ok || shard_fail(shard, err);
}

void shard_count_unwritten(Shard *shard, int64_t failed, int64_t noops)
{
    shard_lock(shard);
    shard->counters.index_failed += failed;
    shard->counters.noop_total += noops;
    shard_unlock(shard);
}

void shard_expire_chore(Shard *shard)
{
    enum { LEAST_PAUSE_MILLIS = 1000 };
    shard_lock(shard);
    if (tombstones_expire(&shard->tombstones, clock_millis() - shard->gc_deletes_millis))
        shard_schedule(shard, CHORE_EXPIRE, MAX(shard->gc_deletes_millis / 4, LEAST_PAUSE_MILLIS));
    shard_unlock(shard);
}
