/* A hit's `highlight`. The index keeps no offsets: the source is analyzed again. */
#pragma once
#include "fetch/part.h"

extern const FetchPart highlight_part;
extern const Setting setting_max_analyzed_offset, setting_weight_matches;
