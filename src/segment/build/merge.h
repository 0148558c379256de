/* The state that the parts of a merge share. */
#pragma once
#include "segment/build/merger.h"
#include "segment/build/output.h"

typedef struct MergeSource {
    const Segment *segment;
    const WindowBits *live; /* NULL if all are. */
    uint32_t first_doc;     /* In the result. */
    uint32_t live_count;
    uint32_t *word_docs; /* With `live`: the new number of each word's first live document. */

    size_t next_field;
    const SegmentField *field; /* The one being merged; NULL if no live document here has it. */
    /* Of an ordinal column, by old ordinal: the new one. Before that, for a field without postings,
     * the term's live documents. */
    uint32_t *ordinals;
    TermsCursor *cursor;
    Str term;
} MergeSource;

typedef struct Merge {
    VEC(MergeSource) sources;
    const _Atomic bool *cancelled;
    SegmentOutput output;
    ColumnReader *reader;
} Merge;

static inline bool merge_is_cancelled(const Merge *merge)
{
    return merge->cancelled && atomic_load_explicit(merge->cancelled, memory_order_relaxed);
}

static inline bool merge_is_live(const MergeSource *source, uint32_t doc)
{
    return !source->live || window_has(&source->live[window_of(doc)], window_offset(doc));
}

static inline uint32_t merge_new_doc(const MergeSource *source, uint32_t doc)
{
    if (!source->live)
        return source->first_doc + doc;
    uint64_t word = source->live[window_of(doc)].words[window_offset(doc) / 64];
    return source->word_docs[doc / 64] +
           (uint32_t)__builtin_popcountll(word & ((1ULL << (doc % 64)) - 1));
}

/* Writes the terms of the present field, and fills in the sources' `ordinals`. It stops early on
 * damage or cancellation, which the caller must check for. */
void merge_terms(Merge *merge);
