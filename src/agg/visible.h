/* The documents that an aggregation may look at beyond the query's matches. */
#pragma once
#include "query/query.h"

/* The shard's view, at its level, of the live root documents that the request may see and that
 * match `filter`, which may be NULL. It lives in the shard's arena. */
const View *visible_view(const ShardContext *shard, const Query *filter, Error *err);
