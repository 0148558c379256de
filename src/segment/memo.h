/* Small results that a reader derives from a segment once, and that stay for as long as it does. */
#pragma once
#include "segment/segment.h"

/* NULL until one is kept. `key` is an address within the segment, such as a field's. */
const void *segment_memo_find(const Segment *segment, const void *key);
/* Keeps a copy, and returns it. Threads that race may each keep theirs. */
const void *segment_memo_keep(Segment *segment, const void *key, const void *data, size_t size);
