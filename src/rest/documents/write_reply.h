/* The outcome of a write, as a reply shows it. */
#pragma once
#include "node/write/bulk.h"

extern const char *const write_action_names[ACTION_DELETE + 1];

int write_status(const BulkItem *item);
/* The members for an item that has no error, in an object that has none yet. */
void write_put_result(JsonWriter *out, const BulkItem *item);
