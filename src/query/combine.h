/* Queries that the server makes of others. */
#pragma once
#include "query/query.h"

/* The matches of `query` that `filter` accepts. Without a filter (NULL), it is `query` itself. */
const Query *query_filtered(Arena *arena, const Query *query, const Query *filter);
/* The matches of `query` that score at least `least`. */
const Query *query_with_min_score(Arena *arena, const Query *query, float least);
/* A filter that accepts what either does. `a` may be NULL. */
const Query *query_either(Arena *arena, const Query *a, const Query *b);
/* `query` under one more boost. */
const Query *query_boosted(Arena *arena, const Query *query, float boost);
