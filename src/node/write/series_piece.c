/* Points name their id and their shard only once they are parsed. So a piece of a time series
 * parses all its items, and then deals them out to the shards. Pieces still write side by side: one
 * waits for the earlier ones to end only if it shares an id with them. */
#include "base/hash.h"
#include "mapping/document.h"
#include "mapping/series.h"
#include "node/write/runner.h"
#include "segment/series_id.h"

typedef struct Point {
    BulkItem *item;
    Operation operation;
    int64_t parse_nanos;
    struct Point *next; /* For the same shard. */
} Point;

typedef struct PointList {
    Point *first, *last;
} PointList;

static bool parse_point(Runner *runner, BulkItem *item, Document *document, Error *err)
{
    if (!runner_parse(runner, item, document, err))
        return false;
    if (item->id.ptr && !str_equals(item->id, document->id)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "_id must be unset or set to [%.*s] but was [%.*s] because [%.*s] is in "
                  "time_series mode",
                  STR_ARG(document->id), STR_ARG(item->id), STR_ARG(runner->meta->name));
        return error_wrap(err, ERR_DOCUMENT_PARSING, "failed to parse: %s", err->reason);
    }
    item->id = arena_copy_str(runner->kept, document->id);
    return true;
}

/* NULL if the item fails, or is left for another round because its shard is not at hand. */
static Point *read_item(Runner *runner, BulkItem *item)
{
    bool deletes = item->action == ACTION_DELETE;
    Point *point = arena_new(runner->scratch, Point);
    Document *document = &point->operation.document;
    point->item = item;
    point->operation.kind = deletes ? OPERATION_DELETE : OPERATION_INDEX;
    *document = (Document){.id = item->id, .source = item->body};
    Error err;
    int64_t start = runner_clock(runner);
    if (!deletes && !parse_point(runner, item, document, &err)) {
        runner_fail_item(runner, item, &err);
        return NULL;
    }
    point->parse_nanos = runner_clock(runner) - start;
    Routing routing = runner->meta->routing;
    item->shard = item->target->shards[deletes ? routing_shard(routing, item->id, STR_NONE)
                                               : routing_shard_of_series(routing, document->tsid)];
    if (item->shard->round.shard)
        return point;
    item->stage = ITEM_PENDING;
    return NULL;
}

/* Enters the piece's ids among those of the bulk. Returns whether an earlier piece had one. */
static bool enter_ids(SeriesWork *series, const Piece *piece, size_t number)
{
    bool shared = false;
    for (const BulkItem *item = piece->items.first; item; item = item->next) {
        if (item->error || item->stage == ITEM_PENDING)
            continue;
        uint64_t hash = hash_bytes(item->id.ptr, item->id.len, hash_table_seed()) | 1;
        size_t at = (hash >> 1) & series->id_mask;
        while (series->ids[at].hash && series->ids[at].hash != hash)
            at = (at + 1) & series->id_mask;
        shared |= series->ids[at].hash && series->ids[at].piece != number;
        series->ids[at] = (SeenId){hash, number};
    }
    return shared;
}

static void write_points(Runner *runner, ShardWork *work, const Point *point)
{
    runner->work = work;
    atomic_store_explicit(&work->round.written, true, memory_order_relaxed);
    for (; point; point = point->next) {
        if (write_batch_is_full(&runner->batch) || write_batch_has(&runner->batch, point->item->id))
            runner_commit_batch(runner);
        runner->items[runner->batch.len] = point->item;
        runner->item_nanos[runner->batch.len] = point->parse_nanos;
        write_batch_add(&runner->batch, &point->operation, point->item->condition);
    }
    runner_commit_batch(runner);
    runner_count_unwritten(runner);
}

void series_piece_run(Runner *runner, const Piece *piece)
{
    SeriesWork *series = piece->series;
    runner_start_batch(runner);
    int shard_count = runner->meta->shard_count;
    PointList *lists = arena_array(runner->scratch, PointList, shard_count);
    Error stopped;
    bool running = task_check(runner->plan->task, &stopped);
    for (BulkItem *item = piece->items.first; item; item = item->next) {
        Point *point = running ? read_item(runner, item) : NULL;
        if (!running)
            runner_fail_item(runner, item, &stopped);
        if (!point)
            continue;
        PointList *list = &lists[item->shard->number];
        *(list->last ? &list->last->next : &list->first) = point;
        list->last = point;
    }
    if (series->ids) {
        runner_await(runner, PIECE_PARSED);
        bool shared = enter_ids(series, piece, runner->number);
        runner_reach(runner, PIECE_PARSED);
        if (shared)
            runner_await(runner, PIECE_ENDED);
    }
    /* The points outlast each batch. */
    runner->scratch = arena_create_child(runner->tools);
    for (int number = 0; number < shard_count; number++)
        if (lists[number].first)
            write_points(runner, piece->shard->target->shards[number], lists[number].first);
}

/* False if the stored point is gone by now, or cannot be read. */
static bool read_stored(Runner *runner, Str id, Document *document)
{
    if (!runner->reader)
        runner->reader = doc_reader_create(runner->tools);
    StoredDoc stored;
    Error err;
    if (!shard_get(runner->work->round.shard, id, GET_REALTIME, runner->reader, &stored, &err) ||
        stored.state.presence != DOC_LIVE)
        return false;
    const Mapping *mapping = index_meta(runner->work->index, runner->scratch)->mapping;
    if (!doc_reader_load_source(runner->reader, mapping, &stored, &err))
        return false;
    Str update;
    *document = (Document){.id = id, .source = stored.source};
    return document_parse_accepted(mapping, runner->scratch, document, &update, &err) == PARSE_DONE;
}

bool series_explain_duplicate(Runner *runner, const Write *write, Error *err)
{
    const Document *point = &write->operation.document;
    Document stored;
    bool is_read = read_stored(runner, point->id, &stored);
    bool is_identical = is_read && series_points_equal(point, &stored);
    const char *verdict = !is_read       ? ""
                          : is_identical ? "; the stored point is identical"
                                         : "; the stored point differs";
    SeriesId id = {0};
    series_id_parse(point->id, &id);
    ValueFormat time = value_format_of(mapping_timestamp(runner->meta->mapping)->format.kind);
    Buf name = {0};
    buf_format(&name, "%.*s][", STR_ARG(point->id));
    value_format_term(&(ValueFormat){.kind = VALUE_TSID}, point->tsid, &name);
    buf_append_char(&name, '@');
    value_format_key(&time, id.time, &name);
    Error plain;
    condition_conflict(&write->condition, &write->previous, buf_str(&name), &plain);
    error_set(err, plain.kind, "%s%s", plain.reason, verdict);
    buf_free(&name);
    return is_identical;
}
