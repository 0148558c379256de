/* Turns the items of a piece into batches of parsed writes, and their outcomes into results. */
#include "base/cpu.h"
#include "mapping/document/forecast.h"
#include "node/monitor/slow_log.h"
#include "node/write/field/routing.h"
#include "node/write/runner.h"
#include <stdlib.h>

enum {
    /* An update waits in a batch between its read and its write, which widens the race with other
     * writers. Reading again is always safe, so that is made up for unasked. */
    FREE_RETRIES = 3,
    /* Each round adds fields to the mapping; a second is needed only after a lost race. */
    MAPPING_ROUNDS_MAX = 16,
    FORECAST_ITEMS_MAX = 1024,
    SCRATCH_BYTES_MAX = 4 << 20,
};

void runner_fail_item(Runner *runner, BulkItem *item, const Error *err)
{
    item->error = item_error_pack(runner->kept, err);
    runner->failures += item->action != ACTION_DELETE;
}

bool runner_blame_shard(const Runner *runner, Error *err)
{
    error_locate(err, runner->meta->name, runner->work->number);
    return false;
}

/* Pieces start in order, so the earlier ones are running and do not wait for this one. */
void runner_await(Runner *runner, PieceStage stage)
{
    Plan *plan = runner->plan;
    bool held = false;
    pthread_mutex_lock(&plan->lock);
    for (size_t i = 0; i < runner->number; i++) {
        const Piece *earlier = plan->pieces.items[i];
        while (earlier->shard->index == runner->work->index && earlier->stage < stage) {
            held = held || cpu_pause();
            pthread_cond_wait(&plan->piece_advanced, &plan->lock);
        }
    }
    pthread_mutex_unlock(&plan->lock);
    cpu_resume(held);
    runner->leading |= stage == PIECE_ENDED;
}

void runner_reach(Runner *runner, PieceStage stage)
{
    Plan *plan = runner->plan;
    pthread_mutex_lock(&plan->lock);
    plan->pieces.items[runner->number]->stage = stage;
    pthread_cond_broadcast(&plan->piece_advanced);
    pthread_mutex_unlock(&plan->lock);
}

/* The new fields of `document` and of the items that follow it, or else just its own `update`. What
 * an update adds is not known before its turn. */
static Str widen_update(Runner *runner, const BulkItem *item, const Document *document, Str update)
{
    VEC(Arrival) arrivals = {0};
    vec_push(NULL, &arrivals, (Arrival){*document, item->templates});
    for (size_t seen = 0;
         item->action != ACTION_UPDATE && (item = item->next) && seen < FORECAST_ITEMS_MAX; seen++)
        if (item->action != ACTION_DELETE && item->action != ACTION_UPDATE)
            vec_push(NULL, &arrivals,
                     (Arrival){{.id = item->id, .routing = item->routing, .source = item->body},
                               item->templates});
    Str wider = arrivals.len > 1 ? forecast_new_fields(runner->meta->mapping, arrivals.items,
                                                       arrivals.len, runner->scratch)
                                 : STR_NONE;
    free(arrivals.items);
    return wider.len ? wider : update;
}

/* Brings `meta` up to date, committing `update` unless another writer has changed the mapping. */
static bool extend_mapping(Runner *runner, const BulkItem *item, const Document *document,
                           Str update, Error *err)
{
    Index *index = runner->work->index;
    /* A new field takes its type from the first document that has it. */
    if (!runner->leading)
        runner_await(runner, PIECE_ENDED);
    if (index_meta(index, runner->scratch)->mapping_version == runner->meta->mapping_version)
        update = widen_update(runner, item, document, update);
    const Json *json = json_parse(runner->scratch, update, err);
    bool ok = json && index_extend_mapping(index, json, runner->meta->mapping_version, err);
    runner->meta = index_meta(index, runner->scratch);
    runner->mappings_held++;
    return ok;
}

bool runner_parse(Runner *runner, const BulkItem *item, Document *document, Error *err)
{
    for (int round = 0; round < MAPPING_ROUNDS_MAX; round++) {
        Str update;
        ParseOutcome outcome = document_parse_with_templates(
            runner->meta->mapping, item->templates, runner->scratch, document, &update, err);
        if (outcome != PARSE_NEEDS_MAPPING)
            return outcome == PARSE_DONE &&
                   (runner->meta->routing.field.len == 0 ||
                    field_routing_check(runner->meta, document, runner->scratch, err));
        if (!extend_mapping(runner, item, document, update, err))
            return false;
    }
    return error_set(err, ERR_REJECTED, "the mapping of [%.*s] keeps changing; try again",
                     STR_ARG(runner->meta->name));
}

bool runner_add_write(Runner *runner, BulkItem *item, Operation operation, Condition condition,
                      Error *err)
{
    if (operation.kind != OPERATION_DELETE && !runner_parse(runner, item, &operation.document, err))
        return false;
    runner->items[runner->batch.len] = item;
    write_batch_add(&runner->batch, &operation, condition);
    return true;
}

static void add_item(Runner *runner, BulkItem *item)
{
    /* Only its own first delivery can have taken a generated id. */
    if (item->generated_id && item->repeated)
        item->condition.kind = CONDITION_ABSENT;
    Operation operation = {
        .kind = item->action == ACTION_DELETE           ? OPERATION_DELETE
                : item->generated_id && !item->repeated ? OPERATION_APPEND
                                                        : OPERATION_INDEX,
        .document = {
            .id = item->id, .routing = item->routing, .source = item->body, .mark = item->mark}};
    Error err;
    size_t place = runner->batch.len;
    int64_t start = runner_clock(runner);
    if (item->action == ACTION_UPDATE
            ? !runner_add_update(runner, item, operation, &err)
            : !runner_add_write(runner, item, operation, item->condition, &err))
        runner_fail_item(runner, item, &err);
    runner->item_nanos[place] = runner_clock(runner) - start;
}

static void record_conflict(Runner *runner, BulkItem *item, const Write *write)
{
    Error err;
    bool is_own_document = item->generated_id;
    if (write->operation.document.tsid.len && write->condition.kind == CONDITION_ABSENT)
        is_own_document = series_explain_duplicate(runner, write, &err);
    else
        condition_conflict(&write->condition, &write->previous, item->id, &err);
    if (item->repeated && is_own_document) {
        item->result = RESULT_CREATED;
        item->stamp = write->previous.stamp;
        return;
    }
    runner_blame_shard(runner, &err);
    runner_fail_item(runner, item, &err);
}

/* False if the item is to be tried again. */
static bool record_outcome(Runner *runner, BulkItem *item, const Write *write)
{
    if (write->conflict && item->action == ACTION_UPDATE && item->retries-- > -FREE_RETRIES)
        return false;
    if (write->conflict) {
        record_conflict(runner, item, write);
        return true;
    }
    bool existed = write->previous.presence == DOC_LIVE;
    item->stamp = write->operation.stamp;
    if (write->operation.kind == OPERATION_DELETE)
        item->result = existed ? RESULT_DELETED : RESULT_NOT_FOUND;
    else
        item->result = existed ? RESULT_UPDATED : RESULT_CREATED;
    return true;
}

static void fail_batch(Runner *runner, const Error *err)
{
    runner_fail_item(runner, runner->items[0], err);
    for (size_t i = 1; i < runner->batch.len; i++) {
        runner->items[i]->error = runner->items[0]->error;
        runner->failures += runner->items[i]->action != ACTION_DELETE;
    }
}

void runner_start_batch(Runner *runner)
{
    write_batch_clear(&runner->batch);
    arena_reset(runner->scratch);
    runner->meta = index_meta(runner->work->index, runner->scratch);
    runner->mappings_held = 0;
    runner->is_timed = slow_log_is_on(&runner->meta->settings, SLOW_INDEX);
}

/* A document's time is that of preparing it, and an equal share of writing its batch. */
static bool write_batch(Runner *runner, Error *err)
{
    int64_t start = runner_clock(runner);
    if (!shard_write(runner->work->round.shard, &runner->batch, err))
        return false;
    int64_t share = (runner_clock(runner) - start) / (int64_t)runner->batch.len;
    for (size_t i = 0; runner->is_timed && i < runner->batch.len; i++) {
        const Write *write = &runner->batch.items[i];
        const Document *document = &write->operation.document;
        if (!write->conflict && write->operation.kind != OPERATION_DELETE)
            slow_log_write(&(TimedWork){SLOW_INDEX, runner->meta, runner->work->number,
                                        runner->item_nanos[i] + share, runner->plan->task},
                           document->id, document->routing, document->source);
    }
    return true;
}

/* Updates that lost a race go again at once, before any later item of their ids. */
void runner_commit_batch(Runner *runner)
{
    while (runner->batch.len > 0) {
        BulkItem *again[BATCH_WRITES_MAX];
        size_t again_count = 0;
        Error err;
        if (!task_check(runner->plan->task, &err) || !write_batch(runner, &err))
            fail_batch(runner, &err);
        else
            for (size_t i = 0; i < runner->batch.len; i++)
                if (!record_outcome(runner, runner->items[i], &runner->batch.items[i]))
                    again[again_count++] = runner->items[i];
        primary_ship(runner->work->round.primary);
        runner_start_batch(runner);
        for (size_t i = 0; i < again_count; i++)
            add_item(runner, again[i]);
    }
}

static void run_items(Runner *runner, BulkItem *item)
{
    runner_start_batch(runner);
    for (; item; item = item->next) {
        /* A piece's items lie among those of other shards, and another core wrote them. */
        for (size_t at = 0; item->next && at < sizeof *item; at += 64)
            __builtin_prefetch((const char *)item->next + at);
        if (write_batch_is_full(&runner->batch) ||
            (!item->generated_id && write_batch_has(&runner->batch, item->id)))
            runner_commit_batch(runner);
        /* Items that fail or change nothing fill no batch, but they do use memory and time. */
        if (arena_size(runner->scratch) > SCRATCH_BYTES_MAX || runner->mappings_held > 1) {
            runner_commit_batch(runner);
            runner_start_batch(runner);
        }
        Error err;
        if (item->action == ACTION_UPDATE && !task_check(runner->plan->task, &err))
            runner_fail_item(runner, item, &err);
        else
            add_item(runner, item);
    }
    runner_commit_batch(runner);
}

void runner_count_unwritten(Runner *runner)
{
    if (runner->work->round.shard && (runner->failures > 0 || runner->noops > 0))
        shard_count_unwritten(runner->work->round.shard, runner->failures, runner->noops);
    runner->failures = runner->noops = 0;
}

void plan_run_piece(Plan *plan, size_t number)
{
    Piece *piece = plan->pieces.items[number];
    Runner runner; /* Too large to zero for one document. */
    memset(&runner, 0, offsetof(Runner, items));
    runner.plan = plan;
    runner.number = number;
    runner.leading = number == 0;
    runner.work = piece->shard;
    runner.kept = arena_create_child(plan->task->arena);
    runner.tools = arena_create_child(runner.kept);
    runner.scratch = arena_create_child(runner.tools);
    runner.text.buf.budget = &plan->task->budget;
    if (piece->series)
        series_piece_run(&runner, piece);
    else
        run_items(&runner, piece->items.first);
    runner_count_unwritten(&runner);
    buf_free(&runner.text.buf);
    arena_free(runner.tools);
    runner_reach(&runner, PIECE_ENDED);
}
