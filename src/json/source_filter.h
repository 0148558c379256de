/* `_source` filtering: which parts of a document a reply shows. */
#pragma once
#include "json/writer.h"

/* Zeroed, it shows everything. */
typedef struct SourceFilter {
    bool hidden;
    StrList includes, excludes;
} SourceFilter;

/* The value of `_source` in a request body: a boolean, patterns, or an object. */
bool source_filter_parse(const Json *json, Arena *arena, SourceFilter *filter, Error *err);
/* Writes the filtered `source`, which is padded for json_parse_padded, as one value. Unfiltered,
 * it is written byte for byte. `scratch` may be reset afterwards. */
bool source_filter_write(const SourceFilter *filter, Str source, Arena *scratch, JsonWriter *out,
                         Error *err);
