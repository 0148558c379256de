/* A document's `_source`: as it was stored, or rebuilt from a time series' columns and residue. */
#pragma once
#include "mapping/mapping.h"
#include "segment/segment.h"

/* Serves one thread, for any segments. It goes with the arena. */
typedef struct SourceLoader SourceLoader;

SourceLoader *source_loader_create(Arena *arena);
/* `mapping` was read after the segment was, so it knows all its fields. With NULL, a time
 * series gives only what it stores. `source` is padded for
 * json_parse_padded, and valid until the loader's next call. */
bool source_load(SourceLoader *loader, const Mapping *mapping, const Segment *segment, uint32_t doc,
                 Str *source, Error *err);
