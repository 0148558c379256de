/* Filters are run when the sort is bound, into a bit for each nested document, because windows are
 * ranked in any order and a matcher only moves forwards. */
#include "collect/nested_sort.h"
#include "base/compare.h"
#include "query/narrow.h"
#include <stdlib.h>

struct NestedSort {
    Str path;
    const Query *filter; /* NULL for none. */
    int max_children;
    const NestedSort *inner;
};

struct NestedScan {
    const ShardContext *shard, *level;
    const WindowBits **kept; /* By segment; NULL if all count. */
    uint32_t max_children;
};

const NestedSort *nested_sort_parse(Arena *arena, const Json *json, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return NULL;
    NestedSort *spec = arena_new(arena, NestedSort);
    spec->max_children = INT32_MAX;
    JSON_FOR_EACH(member, json) {
        bool ok;
        if (json_key_is(member, "path"))
            ok = json_read_string(member, &spec->path, err);
        else if (json_key_is(member, "filter"))
            ok = (spec->filter = query_parse(arena, member, err)) != NULL;
        else if (json_key_is(member, "max_children"))
            ok = json_read_int(member, 0, INT32_MAX, &spec->max_children, err);
        else if (json_key_is(member, "nested"))
            ok = (spec->inner = nested_sort_parse(arena, member, err)) != NULL;
        else
            ok = error_set(err, ERR_ILLEGAL_ARGUMENT,
                           "malformed nested sort format, unknown field name [%.*s]",
                           STR_ARG(member->key));
        if (!ok)
            return NULL;
    }
    return spec;
}

/* Moves the scan down to `level`, keeping the descendants of what it kept that match `filter`. */
static bool descend(NestedScan *scan, const ShardContext *level, const Weight *filter, Error *err)
{
    const WindowBits **above = scan->kept;
    const View *upper = scan->level->view, *view = level->view;
    scan->level = level;
    if (!above && !filter)
        return true;
    scan->kept = arena_array(level->arena, const WindowBits *, view->len + 1);
    LevelLink *link = level_link_create(level->arena);
    for (size_t i = 0; i < view->len; i++) {
        const ViewSegment *segment = &view->items[i];
        uint32_t windows = window_count(segment->doc_count);
        WindowBits *docs =
            arena_try_alloc(level->arena, (windows + 1) * sizeof *docs, "<nested_sort>", err);
        if (!(scan->kept[i] = docs))
            return false;
        if (windows == 0)
            continue;
        level_link_bind(link, upper->items[i].segment, segment->segment);
        if (above)
            level_link_expand(link, above[i], docs);
        for (uint32_t window = 0; !above && window < windows; window++)
            view_live_window(segment, window, &docs[window]);
        if (filter && !weight_narrow(filter, level, segment, docs, err))
            return false;
    }
    return true;
}

static bool bind_step(const NestedSort *step, NestedScan *scan, Error *err)
{
    const NestedObject *object = mapping_nested(scan->shard->mapping, step->path);
    if (!object)
        return error_set(err, ERR_QUERY_SHARD,
                         "[nested] failed to find nested object under path [%.*s]",
                         STR_ARG(step->path));
    const ShardContext *level = context_at_level(scan->level, object, err);
    const Weight *filter = NULL;
    return level && (!step->filter || (filter = query_bind(step->filter, level, false, err))) &&
           descend(scan, level, filter, err);
}

bool nested_sort_bind(const NestedSort *spec, const Field *field, const ShardContext *shard,
                      const NestedScan **result, Error *err)
{
    /* An inner hit's sort may name its own level. */
    if (spec && shard->level.len && str_equals(spec->path, shard->level) && !spec->filter)
        spec = spec->inner;
    if (!spec)
        return shard->level.len ||
               nested_reaches_root(mapping_nested_above(shard->mapping, field->schema.name)) ||
               error_set(
                   err, ERR_QUERY_SHARD,
                   "it is mandatory to set the [nested] option on the nested sort field: [%.*s].",
                   STR_ARG(field->path));
    NestedScan *scan = arena_new(shard->arena, NestedScan);
    *scan = (NestedScan){shard, shard, NULL, (uint32_t)spec->max_children};
    for (const NestedSort *step = spec; step; step = step->inner) {
        if (step != spec && step->max_children != INT32_MAX)
            return error_set(err, ERR_QUERY_SHARD,
                             "max_children is only supported on top level of nested sort");
        if (!bind_step(step, scan, err))
            return false;
    }
    *result = scan;
    return true;
}

struct NestedValues {
    const NestedScan *scan;
    bool ordered;
    Arena *arena;
    LevelLink *link;
    const Segment *upper, *lower;
    const WindowBits *kept;
    uint32_t starts[WINDOW_DOCS + 1];

    /* The children to read next, all in one window, and the row of each one's ancestor. */
    DocBatch children;
    uint16_t child_offsets[WINDOW_OFFSETS_MAX];
    uint32_t child_rows[WINDOW_DOCS];

    VEC(uint32_t) rows;
    VEC(int64_t) keys;
    uint32_t last_row, row_children; /* The children with values that the last row has had. */
};

NestedValues *nested_values_create(const NestedScan *scan, bool ordered, Arena *arena)
{
    NestedValues *values = arena_new(arena, NestedValues);
    values->scan = scan;
    values->ordered = ordered;
    values->arena = arena;
    values->link = level_link_create(arena);
    values->children.offsets = values->child_offsets;
    return values;
}

const Segment *nested_values_enter(NestedValues *values, const ViewSegment *segment)
{
    const NestedScan *scan = values->scan;
    size_t at = (size_t)(segment - scan->shard->view->items);
    values->upper = segment->segment;
    values->lower = scan->level->view->items[at].segment;
    values->kept = scan->kept ? scan->kept[at] : NULL;
    level_link_bind(values->link, values->upper, values->lower);
    return values->lower;
}

static void read_children(NestedValues *values, ColumnReader *reader)
{
    if (values->children.count == 0)
        return;
    ColumnValues read = column_read_keys(reader, &values->children);
    values->children.count = 0;
    size_t len = values->keys.len;
    vec_reserve(values->arena, &values->keys, len + read.count);
    vec_reserve(values->arena, &values->rows, len + read.count);
    uint32_t last_row = values->last_row, taken = values->row_children;
    for (uint32_t i = 0, last_child = NO_DOC; i < read.count; i++) {
        uint32_t child = read.rows ? read.rows[i] : i, row = values->child_rows[child];
        taken = (row == last_row ? taken : 0) + (child != last_child);
        last_row = values->rows.items[len] = row;
        last_child = child;
        values->keys.items[len] = read.keys[i];
        len += taken <= values->scan->max_children;
    }
    values->keys.len = values->rows.len = len;
    values->last_row = last_row;
    values->row_children = taken;
}

static void add_children(NestedValues *values, ColumnReader *reader, uint32_t row, DocRange range)
{
    DocBatch *children = &values->children;
    while (range.first < range.end) {
        uint32_t window = window_of(range.first), end = MIN(range.end, window_base(window + 1));
        if (window != children->window)
            read_children(values, reader);
        children->window = window;
        const WindowBits *kept = values->kept ? &values->kept[window] : NULL;
        uint32_t count = children->count;
        for (; range.first < end; range.first++) {
            values->child_offsets[count] = (uint16_t)window_offset(range.first);
            values->child_rows[count] = row;
            count += !kept || window_has(kept, window_offset(range.first));
        }
        children->count = count;
    }
}

/* For a batch of many distinct documents, visits only the children that the filter has kept. */
static void add_kept_children(NestedValues *values, ColumnReader *reader, const DocBatch *batch)
{
    uint16_t rows[WINDOW_DOCS] = {0};
    for (uint32_t row = 0; row < batch->count; row++)
        rows[batch->offsets[row]] = (uint16_t)row;
    uint32_t base = window_base(batch->window), *parents = values->child_rows;
    DocRange range =
        level_descendants(values->upper, values->lower,
                          (DocRange){base, base + batch->offsets[batch->count - 1] + 1});
    for (uint32_t window = window_of(range.first); window_base(window) < range.end; window++) {
        WindowBits docs;
        doc_range_window(range, window, &docs);
        window_and(&docs, &values->kept[window]);
        uint32_t count = window_list(&docs, values->child_offsets), kept = 0;
        for (uint32_t i = 0; i < count; i++)
            parents[i] = window_base(window) + values->child_offsets[i];
        level_link_ancestors(values->link, parents, count);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t offset = window_offset(parents[i]);
            values->child_offsets[kept] = values->child_offsets[i];
            values->child_rows[kept] = rows[offset];
            kept += window_has(batch->bits, offset);
        }
        values->children.window = window;
        values->children.count = kept;
        read_children(values, reader);
    }
}

static void move_extremes_out(int64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int64_t least = MIN(keys[0], keys[i]), other = MAX(keys[0], keys[i]);
        int64_t before = i > 1 ? keys[i - 1] : least;
        keys[i - 1] = MIN(before, other);
        keys[i] = MAX(before, other);
        keys[0] = least;
    }
}

ColumnValues nested_values_read(NestedValues *values, ColumnReader *reader, const DocBatch *batch)
{
    values->keys.len = values->rows.len = 0;
    values->last_row = NO_DOC;
    if (values->kept && batch->bits && batch->count > WINDOW_DOCS / 4) {
        add_kept_children(values, reader, batch);
    } else {
        level_link_window(values->link, batch->window, values->starts);
        for (uint32_t row = 0; row < batch->count; row++) {
            const uint32_t *start = &values->starts[batch->offsets[row]];
            add_children(values, reader, row, (DocRange){start[0], start[1]});
        }
        read_children(values, reader);
    }
    const uint32_t *rows = values->rows.items;
    for (size_t start = 0, end = 1; start < values->keys.len; start = end++) {
        while (end < values->keys.len && rows[end] == rows[start])
            end++;
        if (values->ordered)
            qsort(values->keys.items + start, end - start, sizeof(int64_t), compare_i64);
        else
            move_extremes_out(values->keys.items + start, end - start);
    }
    return (ColumnValues){
        .count = (uint32_t)values->keys.len, .rows = rows, .keys = values->keys.items};
}

bool nested_values_bounds(const NestedValues *values, const Column *column, uint32_t window,
                          KeyRange *bounds)
{
    *bounds = column->bounds;
    if (window == NO_WINDOW)
        return true;
    DocRange docs = {window_base(window),
                     MIN(window_base(window + 1), segment_doc_count(values->upper))};
    DocRange range = level_descendants(values->upper, values->lower, docs);
    *bounds = (KeyRange){INT64_MAX, INT64_MIN};
    for (uint32_t at = window_of(range.first); window_base(at) < range.end; at++) {
        BlockSummary summary;
        if (column_summary(column, at, &summary))
            *bounds = (KeyRange){MIN(bounds->min, summary.bounds.min),
                                 MAX(bounds->max, summary.bounds.max)};
    }
    return bounds->min <= bounds->max;
}
