/* Reads a segment that may be damaged. */
#pragma once
#include "segment/segment.h"

/* Reads all terms and postings by every means, and returns a hash of the answers. */
uint64_t segment_walk(const Segment *segment);
/* Reads the terms, postings and column of the field at this place in segment_fields. */
void segment_walk_field(const Segment *segment, size_t field);
/* A segment over a copy of the file's bytes, which the caller may change through `*bytes`. Pages
 * are verified on first use, unless `verified`: then a change is nonsense behind good checksums. */
Segment *segment_copy(const Segment *segment, bool verified, uint8_t **bytes);
/* The same, for changes that come before the segment is opened. */
SegmentFile *segment_copy_file(const Segment *segment, bool verified, uint8_t **bytes);
/* Walks and merges the segment. False if that found damage. */
bool segment_exercise(const Segment *segment);
