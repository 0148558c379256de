/* The inner hits of a collapsed hit: the search again, within its group. */
#pragma once
#include "search/response.h"

/* The outcome lives in `arena`, and has no failed shard. */
bool group_hits_search(const SearchOutcome *outer, const GroupSearch *search, const Hit *hit,
                       Arena *arena, SearchOutcome *inner, Error *err);
