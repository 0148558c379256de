/* Changes a sound segment behind its checksums, and reads it. An input is a byte that chooses what
 * is read, and then changes: three bytes of place and the new byte.
 *
 * A small segment is changed anywhere, opened, walked and merged. That is too slow for one of
 * several windows, so of such a one a single field is read, and changed only in its own pages. */
#pragma once
#include "segment/segment.h"

/* `create` makes a segment of so many documents, and is the same in every call. */
void segment_damage(Segment *(*create)(uint32_t count), Str input);
