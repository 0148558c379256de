/* The state that the parts of a merge share. Each nested level is a merge of its own. */
#pragma once
#include "segment/build/arrange.h"
#include "segment/build/merger.h"
#include "segment/build/output.h"

typedef struct MergeSource {
    const Segment *segment;
    const WindowBits *live; /* NULL if all are. */
    uint32_t first_doc;     /* In the result. */
    uint32_t live_count;
    uint32_t *word_docs; /* With `live`: the new number of each word's first live document. */
    uint32_t *new_docs;  /* On the heap, if the merge is interleaved. They ascend. */

    size_t next_field;
    const SegmentField *field; /* The one being merged; NULL if no live document here has it. */
    /* Of an ordinal column, by old ordinal: the new one. Before that, for a field without postings,
     * the term's live documents. */
    uint32_t *ordinals;
    ColumnReader *reader;
    TermsCursor *cursor;
    Str term;
} MergeSource;

typedef struct Merge {
    VEC(MergeSource) sources;
    const _Atomic bool *cancelled;
    SegmentOutput *output;
    uint32_t doc_count;
    bool interleaved; /* The result does not simply have one source after another. */
    bool dense;       /* See segment_merge_numbered. */
} Merge;

static inline bool merge_is_cancelled(const Merge *merge)
{
    return merge->cancelled && atomic_load_explicit(merge->cancelled, memory_order_relaxed);
}

static inline bool merge_is_live(const MergeSource *source, uint32_t doc)
{
    return !source->live || window_has(&source->live[window_of(doc)], window_offset(doc));
}

static inline WindowBits merge_live_window(const MergeSource *source, uint32_t window)
{
    WindowBits bits;
    window_fill(&bits, MIN(segment_doc_count(source->segment) - window_base(window), WINDOW_DOCS));
    if (source->live)
        window_and(&bits, &source->live[window]);
    return bits;
}

/* The live documents before this one, here and in earlier sources. */
static inline uint32_t merge_rank_by_source(const MergeSource *source, uint32_t doc)
{
    if (!source->live)
        return source->first_doc + doc;
    uint64_t word = source->live[window_of(doc)].words[window_offset(doc) / 64];
    return source->word_docs[doc / 64] +
           (uint32_t)__builtin_popcountll(word & ((1ULL << (doc % 64)) - 1));
}

static inline uint32_t merge_new_doc(const MergeSource *source, uint32_t doc)
{
    return source->new_docs ? source->new_docs[doc] : merge_rank_by_source(source, doc);
}

/* For a heap with the first on top. */
static inline void merge_sift_down(void **heap, size_t len, size_t at,
                                   bool (*precedes)(const void *, const void *))
{
    void *moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < len; at = child) {
        child += child + 1 < len && precedes(heap[child + 1], heap[child]);
        if (precedes(moving, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* merger.c */

void merge_open_source(MergeSource *source, Arena *arena, const Segment *segment,
                       const WindowBits *live, uint32_t first_doc);
void merge_forget_numbers(Merge *merge);
/* Fails on damage, cancellation or a failed write. */
bool merge_check_progress(const Merge *merge, Error *err);
/* A level's fields, and then the levels under it. */
bool merge_content(Merge *merge, Error *err);

/* merge_runs.c */

/* Writes the table and the dimensions of a time series whose points are numbered. */
bool merge_runs(const Merge *points, Error *err);

/* merge_order.c */

/* Sets `interleaved` and the sources' `new_docs`, unless the sources are in order already. */
void merge_number_in_order(Merge *merge, SegmentOrder order);

/* merge_source.c */

bool merge_stored_source(Merge *merge, SourceCodec *codec, SegmentOrder order, Error *err);

/* merge_columns.c */

bool merge_has_live_values(const Merge *merge, const MergeSource *source);
/* Marks the source as damaged if a value is not one of the field's ordinals. */
bool merge_check_ordinals(const MergeSource *source, const SegmentField *field,
                          const ColumnValues *values);
/* Keys are looked up in `ordinals`, unless that is NULL. */
void merge_scan_source(const Merge *merge, const MergeSource *source, const uint32_t *ordinals,
                       ValueSink sink);
/* A ValueSource's scan, whose context is the merge. */
void merge_scan_column(void *context, ValueSink sink);

/* merge_terms.c */

/* Writes the terms of the present field, and fills in the sources' `ordinals`. It stops early on
 * damage or cancellation, which the caller must check for. */
void merge_terms(Merge *merge);
