/* The inner hits of a collapsed hit: the search again, within its group. */
#pragma once
#include "search/request.h"

/* `search` is the number of one of the outer request's inner searches. */
const SearchRequest *group_hits_request(const SearchRequest *outer, size_t search, SortValue group,
                                        Arena *arena);
/* A request for each inner search, which will do to merge and encode the partials of any group. */
const SearchRequest **group_hits_forms(const SearchRequest *outer, Arena *arena);
/* As search_value_count. */
size_t group_hits_value_count(const SearchRequest *outer, size_t search);
