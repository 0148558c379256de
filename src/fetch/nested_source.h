/* A nested document's place in its root, and its part of the root's source. */
#pragma once
#include "mapping/source.h"
#include "segment/level.h"
#include "json/source_filter.h"

/* Adds the member `_nested`. */
void nested_put_identity(const Segment *level, uint32_t doc, JsonWriter *out);

/* Serves one thread. It keeps the last root that it parsed, which the next hit often shares. */
typedef struct NestedSources NestedSources;

NestedSources *nested_sources_create(SourceLoader *reader, Arena *arena);
/* The object alone, as if it were the only one in its root: under the keys of its whole path. The
 * result is padded for json_parse_padded. */
bool nested_source_read(NestedSources *sources, const Segment *level, uint32_t doc, Arena *arena,
                        Str *source, Error *err);
/* Writes the object of such a source, without those keys. The filter names whole paths. */
bool nested_source_write(const SourceFilter *filter, Str path, Str source, Arena *scratch,
                         JsonWriter *out, Error *err);
