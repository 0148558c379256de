/* A k-way merge of dictionaries, which copies each term's postings a block at a time. */
#include "base/memory.h"
#include "segment/build/merge.h"

/* A term's live postings in one source, by their new documents, a block at a time. */
typedef struct PostingsCursor {
    const MergeSource *source;
    TermInfo info;
    List list;
    uint32_t next_window, count;
    uint32_t at, gap_at; /* What an interleaved merge has taken of the block. */
    uint32_t docs[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_DOCS + UNPACK_SLACK];
    uint32_t starts[WINDOW_DOCS + 1 + UNPACK_SLACK];
    VEC(uint32_t) gaps;
} PostingsCursor;

typedef struct TermMerge {
    Merge *merge;
    void **heap; /* Of sources: by term, then by their order. */
    size_t heap_len;
    Buf term;
    PostingsCursor *cursors; /* One, or in an interleaved merge one for each source. */
    size_t open_cursors;

    /* One window of an interleaved list. The arrays go by offset. */
    WindowBits present;
    uint32_t freqs[WINDOW_DOCS], gap_starts[WINDOW_DOCS];
    VEC(uint32_t) gaps, sorted_gaps;
} TermMerge;

static inline bool precedes(const void *one, const void *other)
{
    const MergeSource *a = one, *b = other;
    int order = str_compare(a->term, b->term);
    return order ? order < 0 : a < b;
}

static void sift_down(TermMerge *state, size_t at)
{
    merge_sift_down(state->heap, state->heap_len, at, precedes);
}

static bool advance(MergeSource *source)
{
    bool more = terms_next(source->cursor);
    source->term = terms_term(source->cursor);
    return more;
}

static bool read_freqs(PostingsCursor *cursor)
{
    List *list = &cursor->list;
    uint32_t count = list->count, least = 1;
    if (!list->has_freqs) {
        for (uint32_t i = 0; i < count; i++)
            cursor->freqs[i] = 1;
        return true;
    }
    run_unpack(&list->freqs, 1, cursor->freqs);
    for (uint32_t i = 0; i < count; i++)
        least = MIN(least, cursor->freqs[i]);
    return least > 0 || list_fail(list);
}

static bool read_positions(PostingsCursor *cursor)
{
    List *list = &cursor->list;
    Positions block;
    if (!list_open_positions(list, cursor->starts, &block))
        return false;
    for (uint32_t i = 0; i < list->count; i++)
        if (cursor->starts[i] >= cursor->starts[i + 1])
            return list_fail(list);
    vec_reserve(NULL, &cursor->gaps, (size_t)block.count + UNPACK_SLACK);
    return positions_unpack_gaps(&block, cursor->gaps.items) || list_fail(list);
}

static bool read_block(PostingsCursor *cursor)
{
    List *list = &cursor->list;
    PostingsDetail detail = list->terms->detail;
    if (!list_open_freqs(list))
        return false;
    list_copy_docs(list, cursor->docs);
    if (detail >= POSTINGS_FREQS && !read_freqs(cursor))
        return false;
    return detail != POSTINGS_POSITIONS || read_positions(cursor);
}

/* Renumbers the block's documents and drops the deleted ones. Returns how many are left. */
static uint32_t renumber(PostingsCursor *cursor, const MergeSource *source)
{
    uint32_t *docs = cursor->docs, count = cursor->list.count;
    if (!source->live && !source->new_docs) {
        for (uint32_t i = 0, first = source->first_doc; i < count; i++)
            docs[i] += first;
        return count;
    }
    bool has_positions = cursor->list.terms->detail == POSTINGS_POSITIONS;
    uint32_t kept = 0, *gaps = cursor->gaps.items;
    for (uint32_t i = 0, gap_count = 0; i < count; i++) {
        if (!merge_is_live(source, docs[i]))
            continue;
        docs[kept] = merge_new_doc(source, docs[i]);
        cursor->freqs[kept++] = cursor->freqs[i];
        for (uint32_t at = cursor->starts[i]; has_positions && at < cursor->starts[i + 1]; at++)
            gaps[gap_count++] = gaps[at];
    }
    return kept;
}

/* Leaves the count at 0 after the last block. */
static void cursor_load(PostingsCursor *cursor)
{
    cursor->at = cursor->gap_at = cursor->count = 0;
    while (cursor->count == 0 && cursor->next_window != NO_WINDOW &&
           list_load(&cursor->list, cursor->next_window) && read_block(cursor)) {
        cursor->next_window = cursor->list.last_window + 1;
        cursor->count = renumber(cursor, cursor->source);
    }
}

static void cursor_open(PostingsCursor *cursor, const MergeSource *source, const TermInfo *info)
{
    cursor->source = source;
    if (info->total_freq > 1) {
        cursor->info = *info;
        cursor->next_window = 0;
        list_open(&cursor->list, source->field->terms, &cursor->info);
        cursor_load(cursor);
        return;
    }
    vec_reserve(NULL, &cursor->gaps, 1);
    cursor->next_window = NO_WINDOW;
    cursor->at = cursor->gap_at = 0;
    cursor->count = merge_is_live(source, info->doc);
    cursor->docs[0] = merge_new_doc(source, info->doc);
    cursor->freqs[0] = 1;
    cursor->gaps.items[0] = info->position;
}

static void copy_blocks(TermsWriter *writer, PostingsCursor *cursor)
{
    for (; cursor->count > 0; cursor_load(cursor))
        terms_writer_add(writer, (PostingsChunk){cursor->count, cursor->docs, cursor->freqs,
                                                 cursor->gaps.items});
}

/* Takes the cursor's postings of one window of the result. */
static void gather(TermMerge *state, PostingsCursor *cursor, uint32_t window, bool has_positions)
{
    while (cursor->count > 0 && window_of(cursor->docs[cursor->at]) <= window) {
        uint32_t at = cursor->at, gap_count = 0;
        for (; at < cursor->count && window_of(cursor->docs[at]) <= window; at++) {
            uint32_t offset = window_offset(cursor->docs[at]);
            window_add(&state->present, offset);
            state->freqs[offset] = cursor->freqs[at];
            state->gap_starts[offset] = (uint32_t)state->gaps.len + gap_count;
            gap_count += cursor->freqs[at];
        }
        if (has_positions) {
            vec_reserve(NULL, &state->gaps, state->gaps.len + gap_count);
            memcpy(state->gaps.items + state->gaps.len, cursor->gaps.items + cursor->gap_at,
                   gap_count * sizeof(uint32_t));
            state->gaps.len += gap_count;
            cursor->gap_at += gap_count;
        }
        cursor->at = at;
        if (at == cursor->count)
            cursor_load(cursor);
    }
}

static void write_window(TermMerge *state, uint32_t window, bool has_positions)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t docs[WINDOW_DOCS], freqs[WINDOW_DOCS];
    uint32_t count = window_list(&state->present, offsets);
    vec_reserve(NULL, &state->sorted_gaps, state->gaps.len);
    uint32_t *gap = state->sorted_gaps.items;
    for (uint32_t i = 0; i < count; i++) {
        docs[i] = window_base(window) + offsets[i];
        freqs[i] = state->freqs[offsets[i]];
        for (uint32_t nth = 0; has_positions && nth < freqs[i]; nth++)
            *gap++ = state->gaps.items[state->gap_starts[offsets[i]] + nth];
    }
    terms_writer_add(state->merge->output->terms,
                     (PostingsChunk){count, docs, freqs, state->sorted_gaps.items});
}

static void interleave_postings(TermMerge *state)
{
    PostingsCursor *first = state->cursors, *end = first + state->open_cursors;
    bool has_positions = first->source->field->terms->detail == POSTINGS_POSITIONS;
    if (state->open_cursors == 1)
        copy_blocks(state->merge->output->terms, first);
    for (state->open_cursors = 0;;) {
        uint32_t least = NO_DOC;
        for (const PostingsCursor *cursor = first; cursor < end; cursor++)
            if (cursor->count > 0)
                least = MIN(least, cursor->docs[cursor->at]);
        if (least == NO_DOC)
            return;
        window_clear(&state->present);
        state->gaps.len = 0;
        for (PostingsCursor *cursor = first; cursor < end; cursor++)
            gather(state, cursor, window_of(least), has_positions);
        write_window(state, window_of(least), has_positions);
    }
}

/* An interleaved merge only opens the list, until it has all of the term's. */
static void copy_postings(TermMerge *state, const MergeSource *source, const TermInfo *info)
{
    TermsWriter *writer = state->merge->output->terms;
    const Terms *terms = source->field->terms;
    if (terms->detail == POSTINGS_NONE) {
        uint32_t count = source->ordinals ? source->ordinals[info->ordinal] : 0;
        terms_writer_add(writer, (PostingsChunk){.count = count});
        return;
    }
    cursor_open(&state->cursors[state->open_cursors], source, info);
    if (state->merge->interleaved)
        state->open_cursors++;
    else
        copy_blocks(writer, state->cursors);
}

/* Merges the least term, which gets `ordinal` if a live document has it. */
static bool merge_least(TermMerge *state, uint32_t ordinal)
{
    state->term.len = 0;
    buf_append_str(&state->term, ((const MergeSource *)state->heap[0])->term);
    Str term = buf_str(&state->term);
    for (int order = 0; order == 0;) {
        MergeSource *source = state->heap[0];
        const TermInfo *info = terms_info(source->cursor);
        copy_postings(state, source, info);
        if (source->ordinals)
            source->ordinals[info->ordinal] = ordinal;
        if (!advance(source))
            state->heap[0] = state->heap[--state->heap_len];
        if (state->heap_len == 0)
            break;
        sift_down(state, 0);
        const MergeSource *next = state->heap[0];
        order = str_compare(next->term, term);
        if (UNLIKELY(order < 0 || (order == 0 && next <= source))) {
            segment_file_mark_damaged(segment_file(source->segment));
            state->heap_len = 0;
            break;
        }
    }
    if (state->open_cursors > 0)
        interleave_postings(state);
    return terms_writer_end_term(state->merge->output->terms, term);
}

void merge_terms(Merge *merge)
{
    TermMerge *state = memory_new(TermMerge);
    state->merge = merge;
    state->heap = memory_array(void *, merge->sources.len);
    size_t cursor_count = merge->interleaved ? merge->sources.len : 1;
    state->cursors = memory_array(PostingsCursor, cursor_count);
    VEC_FOR_EACH(source, &merge->sources) {
        if (!source->field)
            continue;
        terms_cursor_bind(source->cursor, source->field->terms);
        if (advance(source))
            state->heap[state->heap_len++] = source;
    }
    for (size_t at = state->heap_len / 2; at-- > 0;)
        sift_down(state, at);

    output_begin_terms(merge->output);
    for (uint32_t ordinal = 0; state->heap_len > 0 && !merge_is_cancelled(merge);)
        ordinal += merge_least(state, ordinal);
    output_end_terms(merge->output);

    buf_free(&state->term);
    for (size_t i = 0; i < cursor_count; i++)
        free(state->cursors[i].gaps.items);
    free(state->cursors);
    free(state->gaps.items);
    free(state->sorted_gaps.items);
    free(state->heap);
    free(state);
}
