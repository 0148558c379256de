/* Views that show only some of another's documents. To a search, the rest look deleted. */
#pragma once
#include "shard/view.h"

/* Clears, in `live`, the documents of a segment that are to be hidden. */
typedef bool (*Narrower)(void *context, const ViewSegment *segment, WindowBits *live, Error *err);

/* The result lives in `arena`, is not counted by reference, and needs `view` to stay. */
const View *view_narrow(const View *view, Narrower narrow, void *context, Arena *arena, Error *err);
/* Keeps the documents whose numbers in the shard lie in [from, end). */
const View *view_narrow_to_range(const View *view, uint32_t from, uint32_t end, Arena *arena,
                                 Error *err);
/* Deleted ones included. */
uint32_t view_doc_count(const View *view);
