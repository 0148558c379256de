/* Nested documents. Those of one path are a level: a Segment of its own inside the root's file,
 * with its own numbers and fields, but no source, ids or deletions. A level's documents are in the
 * order of their parents, so the descendants of any run of documents are again a run.
 *
 *   root               0        1   2
 *   comments           0    1       2        first children 0 2 2 3, parents 0 0 2
 *   comments.votes     0 1  2                first children 0 2 3 3, parents 0 0 1
 *
 * A nested document is live if its root is. A level lives as long as its root. */
#pragma once
#include "segment/segment.h"

/* The level at `path`, from any level of the same file; the root for an empty path. If no document
 * here has such objects, it is a level without documents, whose parent is the root. */
const Segment *segment_level(const Segment *segment, Str path);
/* All that have documents, each after its parent. The root is not among them. */
const Segment *const *segment_levels(const Segment *segment, size_t *count);
const Segment *segment_root(const Segment *segment);
/* NULL and empty for the root. */
const Segment *segment_parent(const Segment *segment);
Str segment_path(const Segment *segment);
/* The nested documents, at any depth, of the roots in `live` (NULL for all). */
uint64_t segment_nested_count(const Segment *root, const WindowBits *live);

typedef struct DocRange {
    uint32_t first, end;
} DocRange;

/* In both, and in a link, `upper` is `lower` or any level above it. */
DocRange level_descendants(const Segment *upper, const Segment *lower, DocRange docs);
uint32_t level_ancestor(const Segment *upper, const Segment *lower, uint32_t doc);

/* The same in batches, on one thread. Documents never descend, and are changed in place. */
typedef struct LevelLink LevelLink;

LevelLink *level_link_create(Arena *arena);
void level_link_bind(LevelLink *link, const Segment *upper, const Segment *lower);
void level_link_ancestors(LevelLink *link, uint32_t *docs, size_t count);
/* Where each document's descendants begin. They end where those of the next number begin, for which
 * `upper`'s document count may stand. */
void level_link_starts(LevelLink *link, uint32_t *docs, size_t count);
/* For a whole window of `upper`: the descendants at an offset are starts[offset] up to the next. */
void level_link_window(LevelLink *link, uint32_t window, uint32_t starts[WINDOW_DOCS + 1]);
/* Adds the descendants of `docs` to `lower_docs`. Both have a WindowBits for each window. */
void level_link_expand(LevelLink *link, const WindowBits *docs, WindowBits *lower_docs);

/* The part of `range` that lies in a window. */
static inline void doc_range_window(DocRange range, uint32_t window, WindowBits *docs)
{
    uint32_t base = window_base(window);
    window_fill(docs, range.end > base ? MIN(range.end - base, (uint32_t)WINDOW_DOCS) : 0);
    if (range.first > base) {
        WindowBits before;
        window_fill(&before, MIN(range.first - base, (uint32_t)WINDOW_DOCS));
        window_and_not(docs, &before);
    }
}
