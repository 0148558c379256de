#include "node/write/pipelines.h"
#include "base/cpu.h"
#include "ingest/metadata.h"
#include "node/ingest/chain.h"
#include "node/ingest/stats.h"
#include "node/node.h"
#include "node/write/update.h"

enum { PIECE_BYTES = 128 * 1024, ITEM_BYTES = 64, DROPPED_VERSION = -3 };

static const ItemError dropped;

typedef struct Ingestion {
    const ClusterState *state;
    Task *task;
    Bulk *bulk;
    VEC(size_t) starts; /* Of the pieces. */
} Ingestion;

/* One thread's means to pipe items. */
typedef struct Piper {
    Arena *kept; /* For what the items are given. */
    Arena *tools;
    PipelineFinder finder;
    IngestRun *run;
    Tally *total;
} Piper;

/* Free its `tools` when done. */
static Piper piper_open(const ClusterState *state, Task *task, Arena *kept)
{
    Arena *tools = arena_create_child(kept);
    return (Piper){.kept = kept,
                   .tools = tools,
                   .finder = {.state = state, .arena = tools},
                   .run = ingest_run_create(pipeline_store_counting(state), task, tools),
                   .total = ingest_stats_open_total(tools)};
}

/* False if the item needs none here. */
static bool pipelines_of_item(PipelineFinder *finder, const BulkItem *item, PipelinePair *pair)
{
    if (item->error || item->action == ACTION_DELETE || item->pipes_result)
        return false;
    *pair = pipeline_finder_pair(finder, item->index, item->pipeline);
    return pair->first.len || pair->final.len;
}

static Str keep_changed(Arena *kept, Str before, Str after)
{
    if (!after.ptr)
        return after;
    return before.ptr && str_equals(before, after) ? before : arena_copy_str(kept, after);
}

/* Puts `text` in the place of `part`, which lies within the item's body. */
static bool replace_in_body(BulkItem *item, Str part, Str text, Arena *kept, Error *err)
{
    size_t start = (size_t)(part.ptr - item->body.ptr), len = item->body.len - part.len + text.len;
    char *body = arena_try_alloc_raw(kept, len + JSON_PADDING, "ingest", err);
    if (!body)
        return false;
    memcpy(body, item->body.ptr, start);
    memcpy(body + start, text.ptr, text.len);
    memcpy(body + start + text.len, part.ptr + part.len, len - start - text.len);
    item->body = (Str){body, len};
    return true;
}

/* An update has found its document by id before the pipelines can speak. */
static bool check_stays(const BulkItem *item, IngestAddress address, Condition condition,
                        Error *err)
{
    return (str_equals(address.id, item->id) && str_equals(address.routing, item->routing) &&
            condition.kind == CONDITION_NONE) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "a pipeline can't change the [_id], [_routing] or version of an update");
}

static bool take_result(Piper *piper, BulkItem *item, const Chain *chain, Str given, Error *err)
{
    IngestDoc *doc = piper->run->doc;
    IngestAddress address;
    Condition condition = item->action == ACTION_UPDATE ? (Condition){0} : item->condition;
    Str source;
    if (!ingest_take_conditions(doc, &condition, &item->templates, piper->kept, err))
        return false;
    if (!ingest_doc_finish(doc, &address, &source, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                          "Failed to generate the source document for ingest pipeline [%.*s] for "
                          "document [%.*s/%.*s]",
                          STR_ARG(chain->executed.items[chain->executed.len - 1]),
                          STR_ARG(item->index), STR_ARG(item->id));
    tally_add(chain->first_tally, TALLY_BYTES_OUT, (int64_t)source.len);
    if (!replace_in_body(item, given, source, piper->kept, err))
        return false;
    if (item->action == ACTION_UPDATE)
        return check_stays(item, address, condition, err);
    item->condition = condition;
    item->index = keep_changed(piper->kept, item->index, address.index);
    item->id = keep_changed(piper->kept, item->id, address.id);
    item->routing = keep_changed(piper->kept, item->routing, address.routing);
    return bulk_item_check_address(item, err);
}

static void keep_notes(const Piper *piper, BulkItem *item, const Chain *chain)
{
    if (piper->run->handled_failure.ptr) {
        item->mark.fingerprint = 0;
        item->handled_failure = arena_copy_str(piper->kept, piper->run->handled_failure).ptr;
    }
    if (!item->lists_pipelines)
        return;
    item->executed = (StrList){arena_array(piper->kept, Str, chain->executed.len + 1), 0};
    VEC_FOR_EACH(name, &chain->executed)
        item->executed.items[item->executed.len++] = arena_copy_str(piper->kept, *name);
}

/* `source` lies within the item's body. */
static bool pipe_source(Piper *piper, BulkItem *item, PipelinePair pair, Str source, Error *err)
{
    IngestRun *run = piper->run;
    IngestAddress address = {item->index, item->id, item->routing};
    Chain chain = {.pair = pair,
                   .index = item->index,
                   .why_it_stays = item->mark.owner                ? "of a connector's document"
                                   : item->action == ACTION_UPDATE ? "of an update"
                                                                   : NULL};
    if (!ingest_run_load(run, &address, source, err))
        return false;
    ingest_put_conditions(run->doc,
                          item->action == ACTION_UPDATE ? (Condition){0} : item->condition,
                          item->templates);
    run->notes_failures = item->mark.owner != 0;
    int64_t start = tally_start(piper->total);
    bool ok = chain_run(&chain, run, &piper->finder, err) &&
              (run->doc->dropped || take_result(piper, item, &chain, source, err));
    tally_end(piper->total, start, ok);
    tally_add(chain.first_tally, TALLY_BYTES_IN, (int64_t)source.len);
    keep_notes(piper, item, &chain);
    if (ok && run->doc->dropped)
        item->error = &dropped;
    return ok;
}

/* Of an update in a bulk only the upsert is piped, whether or not it will be needed. */
static bool pipe_item(Piper *piper, BulkItem *item, PipelinePair pair, Error *err)
{
    if (item->action != ACTION_UPDATE)
        return pipe_source(piper, item, pair, item->body, err);
    Arena *scratch = piper->run->doc->scratch;
    Update update;
    arena_reset(scratch);
    return update_parse(item->body, item->condition.kind != CONDITION_NONE, scratch, &update,
                        err) &&
           (!update.upsert || pipe_source(piper, item, pair, update.upsert->text, err));
}

static bool run_piece(void *context, size_t number, Error *err)
{
    const Ingestion *work = context;
    Piper piper = piper_open(work->state, work->task, arena_create_child(work->task->arena));
    size_t end = number + 1 < work->starts.len ? work->starts.items[number + 1] : work->bulk->len;
    for (size_t i = work->starts.items[number]; i < end; i++) {
        BulkItem *item = &work->bulk->items[i];
        PipelinePair pair;
        if (pipelines_of_item(&piper.finder, item, &pair) &&
            !(task_check(work->task, err) && pipe_item(&piper, item, pair, err)))
            item->error = item_error_pack(piper.kept, err);
    }
    arena_free(piper.tools);
    return true;
}

void run_pipelines(Node *node, Bulk *bulk, Task *task)
{
    Ingestion work = {
        .state = cluster_state(node->cluster, task->arena), .task = task, .bulk = bulk};
    PipelineFinder finder = {.state = work.state, .arena = task->arena};
    size_t bytes = PIECE_BYTES;
    for (size_t i = 0; i < bulk->len; i++) {
        PipelinePair pair;
        if (!pipelines_of_item(&finder, &bulk->items[i], &pair))
            continue;
        if (bytes >= PIECE_BYTES) {
            vec_push(task->arena, &work.starts, i);
            bytes = 0;
        }
        bytes += bulk->items[i].body.len + ITEM_BYTES;
    }
    bulk->piped = work.starts.len > 0;
    if (!bulk->piped)
        return;
    Error unused;
    int64_t start = clock_nanos();
    cpu_parallel(work.starts.len, run_piece, &work, &unused);
    bulk->ingest_millis = (clock_nanos() - start) / NANOS_PER_MILLI;
}

bool result_is_piped(Node *node, const BulkItem *item, Arena *scratch)
{
    PipelineFinder finder = {.state = cluster_state(node->cluster, scratch), .arena = scratch};
    BulkItem result = {.action = ACTION_UPDATE, .index = item->index};
    return item->pipes_result && pipelines_of_item(&finder, &result, &(PipelinePair){0});
}

bool pipe_updated(Node *node, Str index, Document *document, bool *is_dropped, Task *task,
                  Arena *arena, Error *err)
{
    const ClusterState *state = cluster_state(node->cluster, arena);
    PipelineFinder finder = {.state = state, .arena = arena};
    BulkItem item = {.action = ACTION_UPDATE,
                     .index = index,
                     .id = document->id,
                     .routing = document->routing,
                     .body = document->source};
    PipelinePair pair;
    if (!pipelines_of_item(&finder, &item, &pair))
        return true;
    Piper piper = piper_open(state, task, arena);
    bool ok = pipe_source(&piper, &item, pair, item.body, err);
    arena_free(piper.tools);
    document->source = item.body;
    *is_dropped = item.error == &dropped;
    return ok;
}

void settle_dropped(Bulk *bulk)
{
    VEC_FOR_EACH(item, bulk) {
        if (item->error != &dropped)
            continue;
        item->error = NULL;
        item->result = RESULT_NOOP;
        item->stamp = (DocStamp){.seq_no = -1, .version = DROPPED_VERSION};
        if (!item->id.ptr)
            item->id = STR("auto-generated");
    }
}
