/* A k-way merge of dictionaries, which copies each term's postings a block at a time. */
#include "base/memory.h"
#include "segment/build/merge.h"

typedef struct TermMerge {
    Merge *merge;
    MergeSource **heap; /* By term, then by the order of the sources. */
    size_t heap_len;
    Buf term;

    List list;
    uint32_t docs[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_DOCS + UNPACK_SLACK];
    uint32_t starts[WINDOW_DOCS + 1 + UNPACK_SLACK];
    VEC(uint32_t) gaps;
} TermMerge;

static inline bool precedes(const MergeSource *a, const MergeSource *b)
{
    int order = str_compare(a->term, b->term);
    return order ? order < 0 : a < b;
}

static void sift_down(TermMerge *state, size_t at)
{
    MergeSource **heap = state->heap, *moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < state->heap_len; at = child) {
        child += child + 1 < state->heap_len && precedes(heap[child + 1], heap[child]);
        if (precedes(moving, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static bool advance(MergeSource *source)
{
    bool more = terms_next(source->cursor);
    source->term = terms_term(source->cursor);
    return more;
}

static bool read_freqs(TermMerge *state)
{
    List *list = &state->list;
    uint32_t count = list->count, least = 1;
    if (!list->has_freqs) {
        for (uint32_t i = 0; i < count; i++)
            state->freqs[i] = 1;
        return true;
    }
    run_unpack(&list->freqs, 1, state->freqs);
    for (uint32_t i = 0; i < count; i++)
        least = MIN(least, state->freqs[i]);
    return least > 0 || list_fail(list);
}

static bool read_positions(TermMerge *state)
{
    List *list = &state->list;
    Run run;
    if (!list_open_positions(list, state->starts, &run))
        return false;
    for (uint32_t i = 0; i < list->count; i++)
        if (state->starts[i] >= state->starts[i + 1])
            return list_fail(list);
    vec_reserve(NULL, &state->gaps, (size_t)run.count + UNPACK_SLACK);
    run_unpack(&run, 0, state->gaps.items);
    return true;
}

static bool read_block(TermMerge *state)
{
    List *list = &state->list;
    PostingsDetail detail = list->terms->detail;
    if (!list_open_freqs(list))
        return false;
    list_copy_docs(list, state->docs);
    if (detail >= POSTINGS_FREQS && !read_freqs(state))
        return false;
    return detail != POSTINGS_POSITIONS || read_positions(state);
}

/* Renumbers the block's documents and drops the deleted ones. Returns how many are left. */
static uint32_t renumber(TermMerge *state, const MergeSource *source)
{
    uint32_t *docs = state->docs, count = state->list.count;
    if (!source->live) {
        for (uint32_t i = 0, first = source->first_doc; i < count; i++)
            docs[i] += first;
        return count;
    }
    bool has_positions = state->list.terms->detail == POSTINGS_POSITIONS;
    uint32_t kept = 0, *gaps = state->gaps.items;
    for (uint32_t i = 0, gap_count = 0; i < count; i++) {
        if (!merge_is_live(source, docs[i]))
            continue;
        docs[kept] = merge_new_doc(source, docs[i]);
        state->freqs[kept++] = state->freqs[i];
        for (uint32_t at = state->starts[i]; has_positions && at < state->starts[i + 1]; at++)
            gaps[gap_count++] = gaps[at];
    }
    return kept;
}

static void copy_postings(TermMerge *state, const MergeSource *source, const TermInfo *info)
{
    TermsWriter *writer = state->merge->output.terms;
    const Terms *terms = source->field->terms;
    if (terms->detail == POSTINGS_NONE) {
        uint32_t count = source->ordinals ? source->ordinals[info->ordinal] : 0;
        terms_writer_add(writer, (PostingsChunk){.count = count});
        return;
    }
    if (info->total_freq == 1) {
        uint32_t doc = merge_new_doc(source, info->doc), freq = 1;
        if (merge_is_live(source, info->doc))
            terms_writer_add(writer, (PostingsChunk){1, &doc, &freq, &info->position});
        return;
    }
    List *list = &state->list;
    list_open(list, terms, info);
    for (uint32_t window = 0; list_load(list, window) && read_block(state);
         window = list->last_window + 1) {
        uint32_t count = renumber(state, source);
        terms_writer_add(writer,
                         (PostingsChunk){count, state->docs, state->freqs, state->gaps.items});
    }
}

/* Merges the least term, which gets `ordinal` if a live document has it. */
static bool merge_least(TermMerge *state, uint32_t ordinal)
{
    state->term.len = 0;
    buf_append_str(&state->term, state->heap[0]->term);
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
        order = str_compare(state->heap[0]->term, term);
        if (UNLIKELY(order < 0 || (order == 0 && state->heap[0] == source))) {
            segment_file_mark_damaged(segment_file(source->segment));
            state->heap_len = 0;
            break;
        }
    }
    return terms_writer_end_term(state->merge->output.terms, term);
}

void merge_terms(Merge *merge)
{
    TermMerge *state = memory_new(TermMerge);
    state->merge = merge;
    state->heap = memory_array(MergeSource *, merge->sources.len);
    VEC_FOR_EACH(source, &merge->sources) {
        if (!source->field)
            continue;
        terms_cursor_bind(source->cursor, source->field->terms);
        if (advance(source))
            state->heap[state->heap_len++] = source;
    }
    for (size_t at = state->heap_len / 2; at-- > 0;)
        sift_down(state, at);

    output_begin_terms(&merge->output);
    for (uint32_t ordinal = 0; state->heap_len > 0 && !merge_is_cancelled(merge);)
        ordinal += merge_least(state, ordinal);
    output_end_terms(&merge->output);

    buf_free(&state->term);
    free(state->gaps.items);
    free(state->heap);
    free(state);
}
