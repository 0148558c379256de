/* Taking a record's id from one of its fields. */
#pragma once
#include "cli/load/bulk.h"

/* Sets `record->id`. `field` may be a dotted path. A field named `_id` is taken out of the record,
 * since a document cannot hold one. */
bool record_take_id(Arena *arena, Record *record, Str field, Error *err);
/* Whether `json` is an action line of the `_bulk` format rather than a document. */
bool record_is_bulk_action(Arena *arena, Str json);
