/* Numbers the documents of a sorted merge, by a k-way merge of the sources' ranks. It holds one
 * window of ranks for each source. */
#include "base/memory.h"
#include "segment/build/merge.h"
#include "segment/build/sort.h"

typedef struct RankCursor {
    MergeSource *source;
    const SegmentField **fields;   /* By key. */
    const uint32_t **ordinals;     /* By key, then a term's ordinal: its rank among all sources'. */
    int64_t (*ranks)[WINDOW_DOCS]; /* By key, then offset. */
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t next_window, at, count;
    size_t key_count;
} RankCursor;

typedef struct OrderMerge {
    Merge *merge;
    SegmentOrder order;
    Arena *arena;
    RankCursor *cursors;
    VEC(uint32_t) docs;
    VEC(int64_t) keys;
} OrderMerge;

static bool is_ordinal(const SegmentField *field)
{
    return field && field->column->kind == COLUMN_ORDINAL;
}

static void rank_terms(OrderMerge *state, size_t key)
{
    RankCursor *end = state->cursors + state->merge->sources.len;
    size_t count = 0;
    for (RankCursor *cursor = state->cursors; cursor < end; cursor++)
        count += is_ordinal(cursor->fields[key]) ? cursor->fields[key]->terms->count : 0;
    if (count == 0)
        return;
    uint32_t *ranks = arena_array(state->arena, uint32_t, count), at = 0;
    size_t *ends = memory_array(size_t, count);
    Buf text = {0};
    for (RankCursor *cursor = state->cursors; cursor < end; cursor++) {
        if (!is_ordinal(cursor->fields[key]))
            continue;
        TermsCursor *terms = cursor->source->cursor;
        cursor->ordinals[key] = ranks + at;
        terms_cursor_bind(terms, cursor->fields[key]->terms);
        for (uint32_t i = 0; i < cursor->fields[key]->terms->count; i++) {
            if (terms_next(terms))
                buf_append_str(&text, terms_term(terms));
            ends[at++] = text.len;
        }
    }
    buf_reserve(&text, sizeof(uint64_t));
    SortItem *sorted = sort_terms(text.data, ends, at);
    for (uint32_t i = 0, rank = 0; i < at; i++)
        ranks[sorted[i].value] = rank += !sorted[i].mark;
    free(sorted);
    free(ends);
    buf_free(&text);
}

static void read_ranks(OrderMerge *state, RankCursor *cursor, size_t key, const DocBatch *batch)
{
    const SegmentField *field = cursor->fields[key];
    for (uint32_t i = 0; i < WINDOW_DOCS; i++)
        cursor->ranks[key][i] = order_missing_rank(&state->order.items[key]);
    if (!field)
        return;
    ColumnReader *reader = cursor->source->reader;
    column_reader_bind(reader, field->column);
    ColumnValues values = column_read_keys(reader, batch);
    vec_reserve(NULL, &state->docs, values.count);
    for (uint32_t i = 0; i < values.count; i++)
        state->docs.items[i] = batch->offsets[values.rows ? values.rows[i] : i];
    if (is_ordinal(field)) {
        if (!merge_check_ordinals(cursor->source, field, &values))
            return;
        vec_reserve(NULL, &state->keys, values.count);
        for (uint32_t i = 0; i < values.count; i++)
            state->keys.items[i] = cursor->ordinals[key][values.keys[i]];
        values.keys = state->keys.items;
    }
    order_rank_values(&state->order.items[key], state->docs.items, values.keys, values.count,
                      cursor->ranks[key]);
}

static bool load_window(OrderMerge *state, RankCursor *cursor)
{
    while (cursor->next_window < window_count(segment_doc_count(cursor->source->segment))) {
        uint32_t window = cursor->next_window++;
        WindowBits live = merge_live_window(cursor->source, window);
        cursor->at = 0;
        cursor->count = window_list(&live, cursor->offsets);
        if (cursor->count == 0)
            continue;
        DocBatch batch = {window, cursor->count, cursor->offsets, &live,
                          cursor->count == WINDOW_DOCS};
        for (size_t key = 0; key < state->order.len; key++)
            read_ranks(state, cursor, key, &batch);
        return true;
    }
    return false;
}

static inline bool precedes(const void *one, const void *other)
{
    const RankCursor *a = one, *b = other;
    uint32_t in_a = a->offsets[a->at], in_b = b->offsets[b->at];
    for (size_t key = 0; key < a->key_count; key++)
        if (a->ranks[key][in_a] != b->ranks[key][in_b])
            return a->ranks[key][in_a] < b->ranks[key][in_b];
    return a < b;
}

static void open_cursor(OrderMerge *state, RankCursor *cursor, MergeSource *source)
{
    size_t keys = cursor->key_count = state->order.len;
    cursor->source = source;
    cursor->fields = arena_array(state->arena, const SegmentField *, keys);
    cursor->ordinals = arena_array(state->arena, const uint32_t *, keys);
    cursor->ranks = arena_alloc_raw(state->arena, keys * sizeof *cursor->ranks);
    for (size_t key = 0; key < keys; key++)
        cursor->fields[key] = segment_field(source->segment, state->order.items[key].field);
    source->new_docs = memory_array(uint32_t, segment_doc_count(source->segment));
}

void merge_number_in_order(Merge *merge, SegmentOrder order)
{
    Arena *arena = arena_create(NULL);
    size_t count = merge->sources.len, heap_len = 0;
    OrderMerge state = {.merge = merge,
                        .order = order,
                        .arena = arena,
                        .cursors = arena_array(arena, RankCursor, count)};
    void **heap = arena_array(arena, void *, count);
    for (size_t i = 0; i < count; i++)
        open_cursor(&state, &state.cursors[i], &merge->sources.items[i]);
    for (size_t key = 0; key < order.len; key++)
        rank_terms(&state, key);
    for (size_t i = 0; i < count; i++)
        if (load_window(&state, &state.cursors[i]))
            heap[heap_len++] = &state.cursors[i];
    for (size_t at = heap_len / 2; at-- > 0;)
        merge_sift_down(heap, heap_len, at, precedes);

    for (uint32_t next = 0; heap_len > 0 && !merge_is_cancelled(merge); next++) {
        RankCursor *least = heap[0];
        uint32_t doc = window_base(least->next_window - 1) + least->offsets[least->at];
        least->source->new_docs[doc] = next;
        merge->interleaved |= next != merge_rank_by_source(least->source, doc);
        if (++least->at == least->count && !load_window(&state, least))
            heap[0] = heap[--heap_len];
        merge_sift_down(heap, heap_len, 0, precedes);
    }
    if (!merge->interleaved)
        merge_forget_numbers(merge);
    free(state.docs.items);
    free(state.keys.items);
    arena_free(arena);
}
