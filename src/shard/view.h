/* What a search sees of a shard: segments and their live documents at one refresh. A view never
 * changes, and keeps its segments readable even after the shard has closed. */
#pragma once
#include "segment/segment.h"
#include <stdatomic.h>

typedef struct LiveDocs LiveDocs;

typedef struct ViewSegment {
    Segment *segment;
    uint32_t doc_count;
    uint32_t live_count;
    uint32_t base;          /* A document's number in the shard is base + its number here. */
    const WindowBits *live; /* One for each window; NULL when none is deleted. */
    LiveDocs *live_owner;
    /* All that a restricted reader may know of, however `live` is narrowed further. NULL if they
     * may know of every document. See disclosure.h. */
    const WindowBits *disclosed;
    uint32_t disclosed_count;
} ViewSegment;

typedef struct View {
    _Atomic uint32_t references;
    size_t len;
    ViewSegment items[]; /* Oldest first. */
} View;

View *view_retain(View *view);
void view_release(View *view);
/* Takes over a reference, until the arena is freed. */
void view_release_with(View *view, Arena *arena);
/* `doc` is a document's number in the shard. */
const ViewSegment *view_segment_holding(const View *view, uint32_t doc);

/* The nested level at `path` of each segment of a view of root documents, in the same places.
 * Levels have no deletions of their own. It lives in the arena, for no longer than `view`, and is
 * neither retained nor released. */
const View *view_of_level(const View *view, Str path, Arena *arena);

typedef struct DocCounts {
    int64_t live, deleted;
} DocCounts;

/* As statistics report them. */
DocCounts view_count_with_nested(const ViewSegment *segment);

static inline uint32_t view_window_docs(const ViewSegment *segment, uint32_t window)
{
    return MIN(segment->doc_count - window_base(window), (uint32_t)WINDOW_DOCS);
}

/* The live documents of a window. */
static inline void view_live_window(const ViewSegment *segment, uint32_t window, WindowBits *docs)
{
    if (segment->live)
        *docs = segment->live[window];
    else
        window_fill(docs, view_window_docs(segment, window));
}
