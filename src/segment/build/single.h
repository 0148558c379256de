#pragma once
#include "segment/segment.h"

/* A segment in memory with one parsed document, held by `arena`. NULL on failure. */
Segment *segment_of_document(const Document *document, DocStamp stamp, Arena *arena, Error *err);
