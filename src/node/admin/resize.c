#include "node/admin/resize.h"
#include "cluster/index_settings.h"
#include "mapping/source.h"
#include "node/admin/derive.h"
#include "node/read/locate.h"
#include "shard/reparse.h"
#include "shard/write.h"

enum { SCRATCH_BYTES_MAX = 4 << 20 };

/* Serves one shard of the source. */
typedef struct Copier {
    const Derivation *copy;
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
        if (!shard_write(derivation_shard(copier->copy, number), batch, err))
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
    document->mark = segment_doc_mark(segment, doc);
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

static bool copy_shard(const Derivation *copy, UNUSED int number, const View *view, Arena *arena,
                       Error *err)
{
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
    return ok && write_batches(&copier, err);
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
        return error_invalid_request(err, "index.number_of_shards is required for split "
                                          "operations");
    if (mapping_trims_source(source->mapping))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "resizing copies documents from their [_source], which [%.*s] does not keep whole",
            STR_ARG(source->name));
    if (resize->kind == RESIZE_SPLIT &&
        !series_forbid(source->mapping, source->name, "index-split", err))
        return false;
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

const IndexMeta *node_resize_index(Node *node, const Resize *resize, Task *task, Error *err)
{
    Derivation copy = {.task = task, .fill = copy_shard};
    IndexRecipe recipe = {0};
    bool ok = derivation_open(&copy, node, resize->source, err) &&
              inherit(resize, copy.source_meta, task->arena, &recipe, err) &&
              derivation_plan(&copy, node, resize->target, &recipe, err) &&
              check_routing_field(copy.source_meta->routing.field, copy.meta->routing.field, err) &&
              check_shard_counts(resize->kind, copy.source_meta->shard_count,
                                 copy.meta->shard_count, err) &&
              derivation_run(&copy, node, err);
    return ok ? copy.meta : NULL;
}
