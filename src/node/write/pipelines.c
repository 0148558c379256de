#include "node/write/pipelines.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "cluster/groups.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/template/catalog.h"
#include "node/admin/pipelines.h"
#include "node/write/update.h"

enum { PIECE_BYTES = 128 * 1024, ITEM_BYTES = 64, DROPPED_VERSION = -3 };

static const ItemError dropped;

/* Each is empty for none. */
typedef struct PipelinePair {
    Str first, final;
} PipelinePair;

/* Finds the pipelines of the names that items are sent to. */
typedef struct Finder {
    const ClusterState *state;
    Arena *arena;
    StrMap known;
    Str last_name;
    const PipelinePair *last;
} Finder;

typedef struct Ingestion {
    const ClusterState *state;
    Task *task;
    Bulk *bulk;
    VEC(size_t) starts; /* Of the pieces. */
} Ingestion;

static Str unless_none(Str name)
{
    return str_is(name, "_none") ? STR_NONE : name;
}

/* A name that cannot be written to has none; a later step says why. */
static PipelinePair look_up(const ClusterState *state, Str name, Arena *arena)
{
    Error later;
    name_expand_dates(&name, clock_epoch_millis(), arena, &later);
    const IndexMeta *meta = cluster_state_index(state, name);
    const IndexGroup *group = meta ? NULL : cluster_state_group(state, name);
    if (group && group->writer)
        meta = group->writer->index;
    IndexRecipe recipe = {0};
    if (!meta) {
        Catalog catalog = catalog_of(state);
        if (group || !catalog_recipe(&catalog, name, &(IndexRecipe){0}, arena, &recipe, &later))
            return (PipelinePair){0};
    }
    const Settings *settings = meta ? &meta->settings : &recipe.settings;
    return (PipelinePair){unless_none(setting_str(&setting_default_pipeline, settings)),
                          unless_none(setting_str(&setting_final_pipeline, settings))};
}

static PipelinePair pipelines_of_index(Finder *finder, Str name)
{
    if (finder->last && str_equals(finder->last_name, name))
        return *finder->last;
    StrMapEntry *entry = str_map_entry(finder->arena, &finder->known, name);
    if (!entry->value) {
        PipelinePair pair = look_up(finder->state, name, finder->arena);
        entry->value = arena_copy(finder->arena, &pair, sizeof pair);
    }
    finder->last_name = name;
    return *(finder->last = entry->value);
}

/* False if the item needs none. */
static bool pipelines_of_item(Finder *finder, const BulkItem *item, PipelinePair *pair)
{
    if (item->error || item->action == ACTION_DELETE)
        return false;
    *pair = pipelines_of_index(finder, item->index);
    if (item->pipeline.len)
        pair->first = unless_none(item->pipeline);
    return pair->first.len || pair->final.len;
}

static bool check_no_upsert(const BulkItem *item, PipelinePair pair, Arena *scratch, Error *err)
{
    Update update;
    arena_reset(scratch);
    return update_parse(item->body, item->condition.kind != CONDITION_NONE, scratch, &update,
                        err) &&
           (!update.upsert ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "an [upsert] is not supported where the pipeline [%.*s] applies",
                      STR_ARG(pair.first.len ? pair.first : pair.final)));
}

static bool run_named(IngestRun *run, Str name, Error *err)
{
    if (name.len == 0 || run->doc->dropped)
        return true;
    const Pipeline *pipeline = ingest_run_find(run, name, err);
    return pipeline && pipeline_run(pipeline, run, err);
}

static Str keep_changed(Arena *kept, Str before, Str after)
{
    if (!after.ptr)
        return after;
    return before.ptr && str_equals(before, after) ? before : arena_copy_str(kept, after);
}

static bool take_result(BulkItem *item, IngestDoc *doc, Str index, Arena *kept, Error *err)
{
    IngestAddress address;
    Str source;
    if (!ingest_doc_finish(doc, &address, &source, err))
        return false;
    if (!str_equals(address.index, index))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a final pipeline can't change the target index (from [%.*s] to [%.*s])",
                         STR_ARG(index), STR_ARG(address.index));
    char *body = arena_try_alloc_raw(kept, source.len + JSON_PADDING, "ingest", err);
    if (!body)
        return false;
    item->body = (Str){memcpy(body, source.ptr, source.len), source.len};
    item->index = index;
    item->id = keep_changed(kept, item->id, address.id);
    item->routing = keep_changed(kept, item->routing, address.routing);
    return bulk_item_check_address(item, err);
}

static bool run_item(BulkItem *item, PipelinePair pair, IngestRun *run, Finder *finder, Arena *kept,
                     Error *err)
{
    IngestDoc *doc = run->doc;
    if (item->action == ACTION_UPDATE)
        return check_no_upsert(item, pair, doc->scratch, err);
    IngestAddress address = {item->index, item->id, item->routing};
    if (!ingest_doc_load(doc, &address, item->body, err) || !run_named(run, pair.first, err) ||
        !ingest_doc_address(doc, &address, err))
        return false;
    /* A document that is sent elsewhere gets the final pipeline of where it goes. */
    Str index = keep_changed(kept, item->index, address.index);
    if (index.len && !run_named(run, pipelines_of_index(finder, index).final, err))
        return false;
    if (doc->dropped)
        item->error = &dropped;
    return doc->dropped || take_result(item, doc, index, kept, err);
}

static bool run_piece(void *context, size_t number, Error *err)
{
    const Ingestion *work = context;
    Arena *kept = arena_create_child(work->task->arena), *tools = arena_create_child(kept);
    Finder finder = {.state = work->state, .arena = tools};
    IngestRun *run = ingest_run_create(pipeline_store_of(work->state), work->task, tools);
    size_t end = number + 1 < work->starts.len ? work->starts.items[number + 1] : work->bulk->len;
    for (size_t i = work->starts.items[number]; i < end; i++) {
        BulkItem *item = &work->bulk->items[i];
        PipelinePair pair;
        if (pipelines_of_item(&finder, item, &pair) &&
            !(task_check(work->task, err) && run_item(item, pair, run, &finder, kept, err)))
            item->error = item_error_pack(kept, err);
    }
    arena_free(tools);
    return true;
}

bool run_pipelines(Node *node, Bulk *bulk, Task *task)
{
    Ingestion work = {
        .state = cluster_state(node->cluster, task->arena), .task = task, .bulk = bulk};
    Finder finder = {.state = work.state, .arena = task->arena};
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
    Error unused;
    return work.starts.len > 0 && cpu_parallel(work.starts.len, run_piece, &work, &unused);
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
