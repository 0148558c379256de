/* Copies the documents. A slice is a span of an index's sequence numbers: it means the same in
 * every run, and its documents lie close together on the source's disk. Documents keep their ids,
 * so a slice that was cut short is just copied again. */
#include "cli/load/bulk.h"
#include "cli/migrate/migration.h"
#include "http/scroll/scroll.h"
#include "http/url.h"
#include <inttypes.h>
#include <stdatomic.h>

enum {
    BATCH_BYTES = 4 << 20,
    BATCH_DOCUMENTS = 10000,
    RETRY_MILLIS = 120000,
    SILENCE_MILLIS = 600000,
};

typedef struct Slice {
    IndexPlan *index;
    size_t number, count;
} Slice;

typedef struct Copying {
    Migration *migration;
    VEC(Slice) slices;
    _Atomic size_t next;
    _Atomic uint64_t read; /* Documents, of about `expected`. */
    uint64_t expected;
    Report report;
    pthread_mutex_t lock; /* For the logbook and the failure. */
    _Atomic bool failed;
    Error failure;
} Copying;

typedef struct Worker {
    Copying *copying;
    pthread_t thread;
    Endpoint *source, *target;
    const IndexPlan *index;
    bool derives_ids, derives_routing;
    bool target_failed;
    BulkTarget destination;
    Bulk bulk;
    Arena *names; /* Of the documents in the bulk. */
} Worker;

static bool deliver(Worker *worker, Error *err)
{
    Copying *copying = worker->copying;
    size_t count = worker->bulk.items.len;
    uint64_t read = atomic_fetch_add(&copying->read, count) + count;
    worker->target_failed =
        !bulk_deliver(&worker->bulk, worker->target->client, &worker->destination, err);
    arena_reset(worker->names);
    report_position(&copying->report, read, copying->expected);
    return !worker->target_failed;
}

static bool take(void *context, const ScrollHit *hit, Error *err)
{
    Worker *worker = context;
    Record record = {.file = arena_format(worker->names, "index [%.*s] document [%.*s]",
                                          STR_ARG(worker->index->name), STR_ARG(hit->id))
                                 .ptr,
                     .json = hit->source};
    if (!worker->derives_ids) {
        record.id = hit->id;
        record.routing = worker->derives_routing ? STR_NONE : hit->routing;
        record.version = hit->version;
        record.has_version = hit->version >= 0;
    }
    bulk_add(&worker->bulk, &record);
    return (worker->bulk.body.len < BATCH_BYTES && worker->bulk.items.len < BATCH_DOCUMENTS) ||
           deliver(worker, err);
}

static bool goes_on(void *context, Error *err)
{
    return !((Worker *)context)->copying->failed || error_set(err, ERR_CANCELLED, "stopped");
}

static void put_from(JsonWriter *out, const char *occurrence, const Slice *slice, size_t number)
{
    Census census = slice->index->log.census;
    int64_t width = DIV_CEIL(census.highest - census.lowest + 1, (int64_t)slice->count);
    json_put_object(out, occurrence);
    json_put_object(out, "range");
    json_put_object(out, "_seq_no");
    json_put_int(out, "gte", census.lowest + (int64_t)number * width);
    for (int depth = 0; depth < 3; depth++)
        json_end_object(out);
}

/* The first slice has no lower end and the last no upper, so together they hold everything. */
static Str search_of(const Migration *migration, const Slice *slice, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_int(&out, "size", MIN(migration->page_size, slice->index->page_limit));
    json_put_text(&out, "sort", "_doc");
    json_put_bool(&out, "version", true);
    if (slice->index->asks_for_vectors) {
        json_key(&out, "_source");
        json_raw(&out, STR("{\"exclude_vectors\":false}"));
    }
    json_put_object(&out, "query");
    json_put_object(&out, "bool");
    if (slice->number > 0)
        put_from(&out, "filter", slice, slice->number);
    if (slice->number + 1 < slice->count)
        put_from(&out, "must_not", slice, slice->number + 1);
    for (int depth = 0; depth < 3; depth++)
        json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static bool note_copied(Worker *worker, const Slice *slice, Error *err)
{
    Copying *copying = worker->copying;
    IndexPlan *index = slice->index;
    pthread_mutex_lock(&copying->lock);
    index->log.slices[slice->number] = SLICE_COPIED;
    bool ok = logbook_write_index(worker->target, index->name, &index->log, err);
    if (!copying->report.bar.on_terminal && !strchr(index->log.slices, SLICE_OPEN))
        command_say("Read [%.*s]; %" PRIu64 " of about %" PRIu64 " documents so far.",
                    STR_ARG(index->name), (uint64_t)copying->read, copying->expected);
    pthread_mutex_unlock(&copying->lock);
    return ok;
}

static bool copy_slice(Worker *worker, const Slice *slice, Arena *arena, Error *err)
{
    const IndexPlan *index = worker->index = slice->index;
    worker->derives_ids = str_is(text_at(index->settings, "index.mode"), "time_series");
    worker->derives_routing = json_get(index->settings, "index.routing_field") != NULL;
    worker->destination = (BulkTarget){url_path(arena, "/", index->name, "/_bulk?pipeline=_none"),
                                       RETRY_MILLIS, &worker->copying->report};
    Scroll scroll = {.client = worker->source->client,
                     .take = take,
                     .goes_on = goes_on,
                     .context = worker,
                     .silence_millis = SILENCE_MILLIS};
    worker->bulk.rejected = 0;
    bool ok = scroll_read_all(&scroll, index->name,
                              search_of(worker->copying->migration, slice, arena), err);
    scroll_close(&scroll);
    if (!ok || !deliver(worker, err))
        return endpoint_blame(worker->target_failed ? worker->target : worker->source,
                              arena_format(arena, "index [%.*s]", STR_ARG(index->name)), err);
    return worker->bulk.rejected || note_copied(worker, slice, err);
}

static void fail(Copying *copying, const Error *err)
{
    pthread_mutex_lock(&copying->lock);
    if (!copying->failed)
        copying->failure = *err;
    copying->failed = true;
    pthread_mutex_unlock(&copying->lock);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Copying *copying = worker->copying;
    Arena *arena = arena_create(NULL);
    Error err;
    for (size_t at; !copying->failed && (at = copying->next++) < copying->slices.len;) {
        arena_reset(arena);
        worker->names = arena_create_child(arena);
        if (!copy_slice(worker, &copying->slices.items[at], arena, &err))
            fail(copying, &err);
    }
    bulk_free(&worker->bulk);
    arena_free(arena);
    return NULL;
}

static void list_slices(Copying *copying)
{
    VEC_FOR_EACH(at, &copying->migration->indices) {
        IndexPlan *index = *at;
        size_t count = index->log.stage == STAGE_COPYING ? strlen(index->log.slices) : 0, left = 0;
        for (size_t number = 0; number < count; number++) {
            if (index->log.slices[number] == SLICE_COPIED)
                continue;
            vec_push(copying->migration->arena, &copying->slices, (Slice){index, number, count});
            left++;
        }
        copying->expected += left ? (uint64_t)index->census.count * left / count : 0;
    }
}

static bool start_worker(Worker *worker, Error *err)
{
    const Arguments *arguments = worker->copying->migration->arguments;
    return (worker->source = endpoint_open(arguments, SIDE_SOURCE, err)) &&
           (worker->target = endpoint_open(arguments, SIDE_TARGET, err)) &&
           (pthread_create(&worker->thread, NULL, work, worker) == 0 ||
            error_set(err, ERR_INTERNAL, "cannot start a thread"));
}

bool documents_copy(Migration *migration, Error *err)
{
    Copying copying = {.migration = migration, .lock = PTHREAD_MUTEX_INITIALIZER};
    list_slices(&copying);
    report_begin(&copying.report);
    size_t count = MIN((size_t)migration->workers, copying.slices.len), started = 0;
    Worker *workers = arena_array(migration->arena, Worker, count + 1);
    for (; started < count; started++) {
        workers[started].copying = &copying;
        if (start_worker(&workers[started], err))
            continue;
        fail(&copying, err);
        break;
    }
    for (size_t i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    progress_erase(&copying.report.bar);
    double seconds = progress_seconds(&copying.report.bar);
    command_print("Copied %" PRIu64 " documents in %.1f s, %.0f a second.", copying.report.loaded,
                  seconds, (double)copying.report.loaded / seconds);
    return !copying.failed || error_set(err, ERR_IO, "%s. Run the same command again to go on",
                                        copying.failure.reason);
}
