/* The body of a bulk request: for each item an action line and, but for a delete, one more. */
#pragma once
#include "rest/documents/write_options.h"

/* Reads only the action lines; a bad one refuses the whole request. `body` is padded for
 * json_parse_padded. The items point into it and into the task's arena. */
bool bulk_body_parse(Str body, const WriteOptions *defaults, Task *task, Bulk *bulk, Error *err);
