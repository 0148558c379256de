#include "node/admin/resize.h"
#include "base/cpu.h"
#include "cluster/index_settings.h"
#include "cluster/resolve.h"
#include "mapping/source.h"
#include "node/admin/create.h"
#include "node/change.h"
#include "node/index_internal.h"
#include "node/locate.h"
#include "shard/reparse.h"
#include "shard/write.h"

enum { SCRATCH_BYTES_MAX = 4 << 20 };

typedef struct Copy {
    Task *task;
    Index *source, *target;
    const IndexMeta *meta; /* The target's. */
} Copy;

/* Serves one shard of the source. */
typedef struct Copier {
    const Copy *copy;
    Arena *arena, *scratch;
    SourceLoader *reader;
    TermsCursor *ids, *routings;
    WriteBatch **batches; /* For each shard of the target, once needed. */
} Copier;

static bool refuse_twin(Str id, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "two documents with the id [%.*s] would share a shard of the new index",
                     STR_ARG(id));
}

static bool write_batches(Copier *copier, Error *err)
{
    for (int number = 0; number < copier->copy->meta->shard_count; number++) {
        WriteBatch *batch = copier->batches[number];
        if (!batch || batch->len == 0)
            continue;
        if (!shard_write(index_shard(copier->copy->target, number, err), batch, err))
            return false;
        for (size_t i = 0; i < batch->len; i++)
            if (batch->items[i].previous.presence == DOC_LIVE)
                return refuse_twin(batch->items[i].operation.document.id, err);
        write_batch_clear(batch);
    }
    arena_reset(copier->scratch);
    return task_check(copier->copy->task, err);
}

static bool copy_document(Copier *copier, const Segment *segment, uint32_t doc, Error *err)
{
    const IndexMeta *meta = copier->copy->meta;
    Arena *scratch = copier->scratch;
    Operation operation = {.kind = OPERATION_INDEX};
    Document *document = &operation.document;
    Str source;
    int number;
    document->id = arena_copy_str(scratch, segment_doc_meta(segment, doc, META_ID, copier->ids));
    document->routing =
        arena_copy_str(scratch, segment_doc_meta(segment, doc, META_ROUTING, copier->routings));
    if (!source_load(copier->reader, meta->mapping, segment, doc, &source, err) ||
        !locate_document(meta, document->id, document->routing, &number, err))
        return false;
    document->source =
        (Str){arena_copy(scratch, source.ptr, source.len + JSON_PADDING), source.len};
    document_reparse(meta->mapping, scratch, document);
    if (!copier->batches[number])
        copier->batches[number] = arena_new(copier->arena, WriteBatch);
    WriteBatch *batch = copier->batches[number];
    if (write_batch_has(batch, document->id))
        return refuse_twin(document->id, err);
    write_batch_add(batch, &operation,
                    (Condition){CONDITION_EXTERNAL, segment_doc_stamp(segment, doc)});
    return (!write_batch_is_full(batch) && arena_size(scratch) < SCRATCH_BYTES_MAX) ||
           write_batches(copier, err);
}

static bool copy_segment(Copier *copier, const ViewSegment *segment, Error *err)
{
    for (uint32_t window = 0; window_base(window) < segment->doc_count; window++) {
        WindowBits live;
        view_live_window(segment, window, &live);
        WINDOW_FOR_EACH(i, &live)
            if (!copy_document(copier, segment->segment, window_base(window) + i, err))
                return false;
    }
    return segment_check(segment->segment, err);
}

static bool copy_shard(void *context, size_t number, Error *err)
{
    const Copy *copy = context;
    Shard *shard = index_shard(copy->source, (int)number, err);
    View *view = shard && shard_refresh(shard, err) ? shard_acquire_view(shard, err) : NULL;
    if (!view)
        return false;
    Arena *arena = arena_create_child(copy->task->arena);
    Copier copier = {.copy = copy,
                     .arena = arena,
                     .scratch = arena_create_child(arena),
                     .reader = source_loader_create(arena),
                     .ids = terms_cursor_create(arena),
                     .routings = terms_cursor_create(arena),
                     .batches = arena_array(arena, WriteBatch *, copy->meta->shard_count)};
    bool ok = true;
    for (size_t i = 0; ok && i < view->len; i++)
        ok = copy_segment(&copier, &view->items[i], err);
    ok = ok && write_batches(&copier, err);
    arena_free(arena);
    view_release(view);
    return ok;
}

static bool flush_shard(void *context, size_t number, Error *err)
{
    Shard *shard = index_shard(((const Copy *)context)->target, (int)number, err);
    return shard_refresh(shard, err) && shard_flush(shard, err);
}

static bool check_shard_counts(ResizeKind kind, int from, int to, Error *err)
{
    static const char *const rules[] = {"equal to", "a factor of", "a multiple of"};
    bool fits = kind == RESIZE_CLONE    ? to == from
                : kind == RESIZE_SHRINK ? from % to == 0
                                        : to % from == 0;
    return fits || error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the number of target shards [%d] must be %s the number of source "
                             "shards [%d]",
                             to, rules[kind], from);
}

/* Documents are copied with the routing that they have, which another field would not imply. */
static bool check_routing_field(Str from, Str to, Error *err)
{
    return to.len == 0 || str_equals(from, to) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[index.routing_field] cannot become [%.*s] when resizing; reindex instead",
                     STR_ARG(to));
}

static bool inherit(const Resize *resize, const IndexMeta *source, Arena *arena,
                    IndexRecipe *recipe, Error *err)
{
    Str shards = str_from(setting_shard_count.name);
    if (resize->recipe.mappings)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "mappings are not allowed when resizing");
    if (resize->kind == RESIZE_SPLIT && !settings_find(&resize->recipe.settings, shards))
        return error_set(err, ERR_VALIDATION,
                         "Validation Failed: 1: index.number_of_shards is required for split "
                         "operations;");
    if (resize->kind == RESIZE_SPLIT &&
        !series_forbid(source->mapping, source->name, "index-split", err))
        return false;
    if (source->closed)
        return error_index_closed(err, source->name);
    if (!(source->blocks & ACCESS_WRITE))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "index %.*s must be read-only to resize index. use "
                         "\"index.blocks.write=true\"",
                         STR_ARG(source->name));
    settings_apply(arena, &recipe->settings, &source->settings);
    if (resize->kind == RESIZE_SHRINK)
        settings_put(arena, &recipe->settings, shards, STR("1"));
    recipe->mappings = json_parse(arena, mapping_json(source->mapping), err);
    if (!recipe->mappings || !recipe_overlay(recipe, &resize->recipe, arena, err))
        return false;
    /* Points are copied under the ids that they have. */
    const Setting *const fixed[] = {&setting_routing_path, &setting_start_time};
    bool kept = settings_are_time_series(&recipe->settings) == source->routing.by_series;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        kept &= str_equals(setting_str(fixed[i], &recipe->settings),
                           setting_str(fixed[i], &source->settings));
    return kept || error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the mode, routing path and start time of a time series cannot change "
                             "when resizing; reindex instead");
}

/* Works out the target's metadata, which is not yet committed. */
static bool plan_copy(Node *node, const Resize *resize, Copy *copy, Error *err)
{
    Arena *arena = copy->task->arena;
    if (!(copy->source = node_index(node, resize->source, arena, err)))
        return false;
    index_await_writes(copy->source);
    const IndexMeta *source = index_meta(copy->source, arena);
    IndexRecipe recipe = {0};
    if (!blocks_check(source, ACCESS_READ, err) || !inherit(resize, source, arena, &recipe, err))
        return false;
    Change change = change_begin(node);
    const IndexMeta *meta = change_create_exactly(&change, resize->target, &recipe, err);
    copy->meta = meta ? index_meta_hold(meta, arena) : NULL;
    change_end(&change);
    return meta && check_routing_field(source->routing.field, meta->routing.field, err) &&
           check_shard_counts(resize->kind, source->shard_count, meta->shard_count, err);
}

static bool publish_target(Node *node, Copy *copy, Error *err)
{
    Change change = change_begin(node);
    change.prepared = copy->target;
    bool ok = change_check_name(&change, copy->meta->name, err) &&
              change_put(&change, index_meta_retain(copy->meta)) &&
              cluster_drop_tombstone(node->cluster, copy->meta->uuid, err);
    change.renames = true;
    ok = ok && change_commit(&change, err);
    copy->target = change.prepared;
    change_end(&change);
    return ok;
}

const IndexMeta *node_resize_index(Node *node, const Resize *resize, Task *task, Error *err)
{
    Copy copy = {.task = task};
    /* The tombstone lets the next start clear away a copy that a crash cut short. */
    bool ok = plan_copy(node, resize, &copy, err) &&
              cluster_put_tombstone(node->cluster, copy.meta, err) &&
              (copy.target = index_create(node, copy.meta, err)) &&
              cpu_parallel((size_t)index_shard_count(copy.source), copy_shard, &copy, err) &&
              cpu_parallel((size_t)copy.meta->shard_count, flush_shard, &copy, err) &&
              publish_target(node, &copy, err);
    if (copy.target) {
        copy.target->deleted = true;
        index_release(copy.target);
    }
    return ok ? copy.meta : NULL;
}
