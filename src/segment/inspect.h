/* Verifying a whole segment file at once. */
#pragma once
#include "segment/file.h"

/* Reads every page. The error says which are damaged, or that the disk cannot read them. */
bool segment_file_inspect(const SegmentFile *file, Error *err);
