#pragma once
#include "query/context.h"
#include "segment/fielddata.h"

/* As field_check_columnar, for those who read through segment_values: text that has `fielddata`
 * passes too, and is loaded for the shard's segments. Any thread may call it. */
bool field_open_values(const Field *field, const ShardContext *shard, Error *err);
