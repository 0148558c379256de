/* For whoever copies a segment's file: a page that passed once may have been read anew since. */
#pragma once
#include "segment/file.h"

/* Hashes every page that the range touches, and the footer if it reaches that. Marks the file if
 * one is damaged. */
bool segment_file_recheck(const SegmentFile *file, uint64_t offset, uint64_t len, Error *err);
