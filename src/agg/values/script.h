/* A script as a source of values: once for each document, or once for each value of a field. */
#pragma once
#include "agg/values/source.h"

/* `source` is bound to the spec's field, if it has one, but for `missing`. It becomes the script's.
 */
bool values_script_bind(ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                        bool keeps_repeats, const ShardContext *shard, Error *err);
