/* Streams the live values of the field being merged, by their new documents. */
#include "base/memory.h"
#include "segment/build/merge.h"

/* A source's values, a window at a time. */
typedef struct ValueCursor {
    const MergeSource *source;
    const uint32_t *ordinals; /* NULL to leave the keys as they are. */
    uint32_t next_window, at, count;
    VEC(uint32_t) docs;
    VEC(int64_t) mapped;
    const int64_t *keys;
} ValueCursor;

/* The next window in which live documents have the field, and those documents. */
static uint32_t next_window(const Merge *merge, const MergeSource *source, uint32_t from,
                            WindowBits *docs)
{
    uint32_t end = window_count(segment_doc_count(source->segment));
    for (; !merge_is_cancelled(merge); from++) {
        from = column_next_window(source->field->column, from, end, KEY_RANGE_ALL);
        if (from == NO_WINDOW)
            break;
        *docs = merge_live_window(source, from);
        column_keep_present(source->reader, from, docs);
        if (!window_is_empty(docs))
            return from;
    }
    return NO_WINDOW;
}

bool merge_has_live_values(const Merge *merge, const MergeSource *source)
{
    WindowBits docs;
    column_reader_bind(source->reader, source->field->column);
    return next_window(merge, source, 0, &docs) != NO_WINDOW;
}

bool merge_check_ordinals(const MergeSource *source, const SegmentField *field,
                          const ColumnValues *values)
{
    bool below = true;
    for (uint32_t i = 0; i < values->count; i++)
        below &= (uint64_t)values->keys[i] < field->terms->count;
    if (!below)
        segment_file_mark_damaged(segment_file(source->segment));
    return below;
}

static bool cursor_load(const Merge *merge, ValueCursor *cursor)
{
    const MergeSource *source = cursor->source;
    WindowBits bits;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    cursor->at = cursor->count = 0;
    uint32_t window = next_window(merge, source, cursor->next_window, &bits);
    if (window == NO_WINDOW)
        return false;
    cursor->next_window = window + 1;
    DocBatch batch = {window, window_list(&bits, offsets), offsets, &bits, false};
    batch.whole = batch.count == WINDOW_DOCS;
    ColumnValues values = column_read_keys(source->reader, &batch);
    if ((source->ordinals && !merge_check_ordinals(source, source->field, &values)) ||
        segment_file(source->segment)->damaged)
        return false;
    vec_reserve(NULL, &cursor->docs, values.count);
    for (uint32_t i = 0; i < values.count; i++)
        cursor->docs.items[i] =
            merge_new_doc(source, window_base(window) + offsets[values.rows ? values.rows[i] : i]);
    cursor->keys = values.keys;
    if (cursor->ordinals) {
        vec_reserve(NULL, &cursor->mapped, values.count);
        for (uint32_t i = 0; i < values.count; i++)
            cursor->mapped.items[i] = cursor->ordinals[values.keys[i]];
        cursor->keys = cursor->mapped.items;
    }
    cursor->count = values.count;
    return values.count > 0;
}

static ValueCursor cursor_open(const Merge *merge, const MergeSource *source,
                               const uint32_t *ordinals)
{
    ValueCursor cursor = {.source = source, .ordinals = ordinals};
    if (source->field) {
        column_reader_bind(source->reader, source->field->column);
        cursor_load(merge, &cursor);
    }
    return cursor;
}

static void cursor_close(ValueCursor *cursor)
{
    free(cursor->docs.items);
    free(cursor->mapped.items);
}

void merge_scan_source(const Merge *merge, const MergeSource *source, const uint32_t *ordinals,
                       ValueSink sink)
{
    ValueCursor cursor = cursor_open(merge, source, ordinals);
    for (; cursor.count > 0; cursor_load(merge, &cursor))
        sink.add(sink.context, cursor.docs.items, cursor.keys, cursor.count);
    cursor_close(&cursor);
}

typedef struct ValueList {
    VEC(uint32_t) docs;
    VEC(int64_t) keys;
} ValueList;

static void list_resize(ValueList *list, size_t len)
{
    vec_reserve(NULL, &list->docs, len);
    vec_reserve(NULL, &list->keys, len);
    list->docs.len = list->keys.len = len;
}

/* Takes the cursor's values of one window of the result. */
static void gather(const Merge *merge, ValueCursor *cursor, uint32_t window, ValueList *list)
{
    while (cursor->count > 0 && window_of(cursor->docs.items[cursor->at]) <= window) {
        uint32_t end = cursor->at;
        while (end < cursor->count && window_of(cursor->docs.items[end]) <= window)
            end++;
        size_t start = list->docs.len, len = end - cursor->at;
        list_resize(list, start + len);
        memcpy(list->docs.items + start, cursor->docs.items + cursor->at, len * sizeof(uint32_t));
        memcpy(list->keys.items + start, cursor->keys + cursor->at, len * sizeof(int64_t));
        cursor->at = end;
        if (end == cursor->count)
            cursor_load(merge, cursor);
    }
}

/* A counting sort, which keeps a document's keys in order. */
static void sort_window(const ValueList *list, ValueList *sorted)
{
    uint32_t starts[WINDOW_DOCS + 1] = {0};
    const uint32_t *docs = list->docs.items;
    for (size_t i = 0; i < list->docs.len; i++)
        starts[window_offset(docs[i]) + 1]++;
    sum_counts(starts, WINDOW_DOCS);
    list_resize(sorted, list->docs.len);
    for (size_t i = 0; i < list->docs.len; i++) {
        uint32_t at = starts[window_offset(docs[i])]++;
        sorted->docs.items[at] = docs[i];
        sorted->keys.items[at] = list->keys.items[i];
    }
}

static void scan_interleaved(const Merge *merge, ValueSink sink)
{
    size_t count = merge->sources.len;
    ValueCursor *cursors = memory_array(ValueCursor, count);
    for (size_t i = 0; i < count; i++)
        cursors[i] = cursor_open(merge, &merge->sources.items[i], merge->sources.items[i].ordinals);
    ValueList list = {0}, sorted = {0};
    for (;;) {
        uint32_t least = NO_DOC;
        for (size_t i = 0; i < count; i++)
            if (cursors[i].count > 0)
                least = MIN(least, cursors[i].docs.items[cursors[i].at]);
        if (least == NO_DOC)
            break;
        list_resize(&list, 0);
        for (size_t i = 0; i < count; i++)
            gather(merge, &cursors[i], window_of(least), &list);
        sort_window(&list, &sorted);
        sink.add(sink.context, sorted.docs.items, sorted.keys.items, sorted.docs.len);
    }
    for (size_t i = 0; i < count; i++)
        cursor_close(&cursors[i]);
    free(cursors);
    free(list.docs.items);
    free(list.keys.items);
    free(sorted.docs.items);
    free(sorted.keys.items);
}

void merge_scan_column(void *context, ValueSink sink)
{
    const Merge *merge = context;
    if (merge->interleaved) {
        scan_interleaved(merge, sink);
        return;
    }
    VEC_FOR_EACH(source, &merge->sources)
        merge_scan_source(merge, source, source->ordinals, sink);
}
