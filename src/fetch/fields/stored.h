/* `stored_fields` for a document that is read by its id. */
#pragma once
#include "mapping/mapping.h"

/* Whether `names` ask for anything that stored_fields_write takes from the source. */
bool stored_fields_need_source(StrList names);
/* Adds `_ignored` and `fields` to an open object. `source` is padded for json_parse_padded. */
bool stored_fields_write(const Mapping *mapping, StrList names, Str source, Arena *scratch,
                         JsonWriter *out, Error *err);
