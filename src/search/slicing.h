/* `slice`: one of several disjoint parts of a scroll or a point in time. */
#pragma once
#include "query/context.h"

typedef struct Slicing {
    int id, max; /* `max` is 0 for no slicing. */
    Str field;   /* Empty for the default. */
} Slicing;

bool slicing_parse(const Json *json, Slicing *slicing, Error *err);

/* The shard's part of the slice, in its arena. The shard is number `rank` of the `shard_count` that
 * are searched in its index. Only where all slices share their views, as in a point in time, may
 * they be cut by document number. */
const View *slicing_apply(const Slicing *slicing, const ShardContext *shard, int rank,
                          int shard_count, bool shares_views, Error *err);

extern const Setting setting_max_slices;
