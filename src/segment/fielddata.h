/* Field data: the postings of a text field, turned into a column of ordinals like a keyword's. It
 * is built in memory on first use, and stays for as long as the segment. */
#pragma once
#include "base/task.h"
#include "segment/segment.h"

/* Builds it, unless it is there, for each level of the root `segment` that has the text field. */
bool fielddata_load(Segment *segment, Str name, Task *task, Error *err);
/* What is loaded, over all levels. */
int64_t fielddata_bytes(const Segment *segment, Str name);
/* As segment_field, but the column of a text field is its field data, which must be loaded. */
const SegmentField *segment_values(const Segment *segment, Str name);
