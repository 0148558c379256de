/* A document's `_source`: what the mapping shows of the stored one, or rebuilt from a time series'
 * columns and residue. */
#pragma once
#include "mapping/mapping.h"
#include "segment/segment.h"

/* False under `enabled: false`. Every source is then `{}`. */
bool mapping_has_source(const Mapping *mapping);
/* Whether the mapping's `_source` options leave anything out. */
bool mapping_trims_source(const Mapping *mapping);
/* Applies them. `source` is padded for json_parse_padded, before and after. */
bool source_trim(const Mapping *mapping, Arena *arena, Str *source, Error *err);

/* Serves one thread, for any segments. It goes with the arena. */
typedef struct SourceLoader SourceLoader;

SourceLoader *source_loader_create(Arena *arena);
/* `mapping` was read after the segment was, so it knows all its fields. With NULL, the result is
 * just what is stored. It is padded for json_parse_padded, and valid until the loader's next call.
 */
bool source_load(SourceLoader *loader, const Mapping *mapping, const Segment *segment, uint32_t doc,
                 Str *source, Error *err);
