/* Taking a record's id from one of its fields, or from the line of a dump. */
#pragma once
#include "cli/load/bulk.h"

/* If the record is a hit, as `trawl dump` prints one, takes its id and routing and leaves its
 * source. Any other is left alone. */
bool record_unwrap(Arena *arena, Record *record, Error *err);
/* Sets `record->id`. `field` may be a dotted path. A field named `_id` is taken out of the record,
 * since a document cannot hold one. */
bool record_take_id(Arena *arena, Record *record, Str field, Error *err);
/* Whether `json` is an action line of the `_bulk` format rather than a document. */
bool record_is_bulk_action(Arena *arena, Str json);
