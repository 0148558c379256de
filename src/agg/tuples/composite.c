/* `composite`: one page of all combinations of values, in key order. Each segment counts only what
 * can still be on the page, and children are collected afterwards, for the page alone. */
#include "agg/replay/replay.h"
#include "agg/tuples/scan.h"

enum { DEFAULT_SIZE = 10 };

typedef struct CompositeAgg {
    Agg base;
    int64_t size;
    const Json *after;
} CompositeAgg;

static bool parse_after(const CompositeAgg *agg, Error *err)
{
    if (!json_expect(agg->after, JSON_OBJECT, err))
        return false;
    if (agg->after->len != agg->base.parts.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[after] has %u value(s) but [sources] has %zu",
                         agg->after->len, agg->base.parts.len);
    VEC_FOR_EACH(source, &agg->base.parts) {
        const Json *value = json_get_str(agg->after, (*source)->name);
        if (!value)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Missing value for [after.%.*s]",
                             STR_ARG((*source)->name));
        source_set_after(*source, value);
    }
    return true;
}

static bool parse_sources(Agg *agg, const Json *sources, Arena *arena, Error *err)
{
    if (!sources)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [sources]");
    if (!tuple_check_parts(agg, sources, err))
        return false;
    JSON_FOR_EACH(source, sources) {
        if (!source_add(agg, source, arena, err))
            return false;
    }
    return sources->len > 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Composite [sources] cannot be null or empty");
}

static bool composite_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    CompositeAgg *agg = (CompositeAgg *)base;
    for (const Agg *above = base->parent; above; above = above->parent) {
        if (above->type->family != AGG_SINGLE_BUCKET)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[composite] aggregation cannot be used with a parent aggregation of "
                             "type: [%s]",
                             above->type->name);
    }
    base->drops_buckets = true;
    agg->size = DEFAULT_SIZE;
    JSON_FOR_EACH(member, body) {
        bool ok = true;
        if (json_key_is(member, "size"))
            ok = agg_option_read_count(member, "size", 1, base->name, &agg->size, err);
        else if (json_key_is(member, "after"))
            agg->after = member->type == JSON_NULL ? NULL : member;
        else if (!json_key_is(member, "sources"))
            ok = agg_option_unknown("composite", member, err);
        if (!ok)
            return false;
    }
    return parse_sources(base, json_get(body, "sources"), arena, err) &&
           (!agg->after || parse_after(agg, err));
}

static bool composite_bind(BoundAgg *bound, UNUSED const ShardContext *shard, Error *err)
{
    return agg_check_bucket_count(((const CompositeAgg *)bound->agg)->size,
                                  bound->plan->max_buckets, err);
}

static void localize(CompositeCollector *collector, Str tuple, Cell *cells)
{
    Buf scratch = {0};
    for (size_t i = 0; i < collector->page.width; i++) {
        Collector *source = composite_source(collector, i);
        cells[i] = source_cell_of(source, tuple_take(&tuple, source->agg, &scratch));
    }
    buf_free(&scratch);
}

/* Nothing after the last bucket of a full `best` is wanted. */
static bool open_page(CompositeCollector *collector, const BucketList *best, Error *err)
{
    Collector *base = &collector->base.table.base;
    const CompositeAgg *agg = (const CompositeAgg *)base->agg;
    CellPage *page = &collector->page;
    if (!cell_page_reset(page, agg->base.parts.len, (size_t)agg->size, base->arena, err))
        return false;
    for (size_t i = 0; agg->after && i < page->width; i++) {
        Collector *source = composite_source(collector, i);
        page->lower[i] = source_cell_of(source, source_after(source->bound));
    }
    if (best && best->len == page->size)
        localize(collector, best->items[best->len - 1].term, page->upper);
    return true;
}

static bool composite_collect(Collector *base, const AggBatch *batch, Error *err)
{
    CompositeCollector *collector = (CompositeCollector *)base;
    /* The sources enter a segment after their composite does. */
    if (!collector->has_page && !open_page(collector, collector->best, err))
        return false;
    collector->has_page = true;
    return composite_scan(base, batch, err);
}

static bool merge_into(const CompositeAgg *agg, BucketList **best, BucketList *more, Arena *arena,
                       Error *err)
{
    void *merged = more;
    if (*best && !bucket_list_merge(&agg->base, (void *[]){*best, more}, 2, arena, &merged, err))
        return false;
    *best = merged;
    (*best)->len = MIN((*best)->len, (size_t)agg->size);
    return true;
}

static BucketList *create_list(size_t capacity, Arena *arena, Error *err)
{
    BucketList *list = arena_new(arena, BucketList);
    list->keys = BUCKET_KEYS_TERM;
    list->items = agg_raw_array(arena, Bucket, capacity, err);
    return list->items ? list : NULL;
}

static bool composite_leave(Collector *base, Error *err)
{
    CompositeCollector *collector = (CompositeCollector *)base;
    CellPage *page = &collector->page;
    bool has_tuples = collector->has_page && page->counts.len > 0;
    collector->has_page = false;
    if (!has_tuples)
        return true;
    BucketList *list;
    if (!cell_page_cut(page, err) || !(list = create_list(page->counts.len, base->arena, err)))
        return false;
    Buf tuple = {0};
    const Cell *cell = page->cells.items;
    VEC_FOR_EACH(count, &page->counts) {
        tuple.len = 0;
        for (size_t i = 0; i < page->width; i++) {
            Collector *source = composite_source(collector, i);
            tuple_append(&tuple, source->agg, source_value_of(source, *cell++));
        }
        list->items[list->len++] =
            (Bucket){.term = arena_copy_str(base->arena, buf_str(&tuple)), .doc_count = *count};
    }
    buf_free(&tuple);
    return merge_into((const CompositeAgg *)base->agg, &collector->best, list, base->arena, err);
}

static bool load_page(Collector *base, const BucketList *list, Error *err)
{
    CompositeCollector *collector = (CompositeCollector *)base;
    CellPage *page = &collector->page;
    collector->replayed_len = (uint32_t)list->len;
    if (!open_page(collector, list, err))
        return false;
    for (uint32_t place = 0; place < list->len; place++) {
        localize(collector, list->items[place].term, collector->tuple);
        /* Terms that the segment lacks may share a cell, which no document has. */
        if (!cell_page_find(page, collector->tuple, page->width) &&
            !cell_page_add(page, collector->tuple, place, err))
            return false;
    }
    return true;
}

static bool composite_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                             void **result, Error *err)
{
    const CompositeAgg *agg = (const CompositeAgg *)bound->agg;
    BucketList *list = create_list(0, finish->arena, err);
    AggSlot *whole_runs = arena_array(finish->arena, AggSlot, finish->run_count);
    for (uint32_t run = 0; list && slots.len > 0 && run < finish->run_count; run++) {
        whole_runs[run].run = run;
        const CompositeCollector *collector =
            agg_slot_collector(finish, &agg->base, whole_runs[run]);
        if (collector->best && !merge_into(agg, &list, collector->best, finish->arena, err))
            return false;
    }
    *result = list;
    return list && replay_slots(&(Replay){bound, list, load_page, composite_scan},
                                (AggSlots){whole_runs, finish->run_count}, finish, err);
}

static void render_key(const Agg *agg, const char *name, Str tuple, AggRender *render)
{
    Buf scratch = {0};
    json_put_object(render->out, name);
    VEC_FOR_EACH(source, &agg->parts) {
        json_key_str(render->out, (*source)->name);
        source_render(*source, tuple_take(&tuple, *source, &scratch), render);
    }
    json_end_object(render->out);
    buf_free(&scratch);
}

static bool composite_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    const BucketList *list = result;
    size_t len = list ? MIN(list->len, (size_t)((const CompositeAgg *)agg)->size) : 0;
    if (len > 0)
        render_key(agg, "after_key", list->items[len - 1].term, render);
    bucket_list_render_begin(render->out, false);
    for (size_t i = 0; i < len; i++) {
        json_begin_object(render->out);
        render_key(agg, "key", list->items[i].term, render);
        if (!agg_render_count_bucket(render, err) ||
            !bucket_render_content(agg, &list->items[i], render, err))
            return false;
        json_end_object(render->out);
    }
    bucket_list_render_end(render->out, false);
    return true;
}

const AggType composite_agg_type = {
    .name = "composite",
    .family = AGG_MULTI_BUCKET,
    .agg_size = sizeof(CompositeAgg),
    .collector_size = sizeof(CompositeCollector),
    .parse = composite_parse,
    .bind = composite_bind,
    .leave = composite_leave,
    .collect = composite_collect,
    .finish = composite_finish,
    .merge = tuple_lists_merge,
    .transfer = tuple_list_transfer,
    .render = composite_render,
};
