/* Runs a weight over a whole segment at once, for those who keep its matches as bits. */
#pragma once
#include "query/query.h"

/* Clears in `docs`, which has bits for each window, those that the weight does not match. */
bool weight_narrow(const Weight *weight, const ShardContext *shard, const ViewSegment *segment,
                   WindowBits *docs, Error *err);
