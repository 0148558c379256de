/* A query in three steps. A Query is parsed once and knows no index. A Weight is a query bound to
 * one shard's mapping and statistics. Both are constant and shared between threads. A Matcher
 * (matcher.h) walks one segment on one thread. */
#pragma once
#include "base/vec.h"
#include "query/context.h"

typedef struct Query Query;
typedef struct Weight Weight;
typedef struct Matcher Matcher;

/* `json` is an object with one member, the query's type. The result points into it. */
const Query *query_parse(Arena *arena, const Json *json, Error *err);
const Query *query_match_all(void);

typedef VEC(const Query *) QueryList;

/* Adds the queries in `query` that have a `_name`, by that name. A later one replaces an earlier.
 */
void query_add_named(const Query *query, Arena *arena, StrMap *named);

/* Without `scored`, the matchers' score and max_score must not be called. */
const Weight *query_bind(const Query *query, const ShardContext *shard, bool scored, Error *err);

/* Whether all matches score the same, so that the first ones are the best. */
bool weight_constant_score(const Weight *weight, float *score);
/* The number of live matches in a segment, if that is known without visiting them. */
bool weight_count(const Weight *weight, const ViewSegment *segment, uint32_t *count);
/* Never NULL unless it fails. The matcher lives in `arena`. Here and above, `segment` is an item of
 * the view that the weight was bound to, not a copy of one. */
Matcher *weight_matcher(const Weight *weight, const ViewSegment *segment, Arena *arena, Error *err);

extern const Setting setting_default_field, setting_query_string_lenient, setting_max_terms_count,
    setting_max_regex_length, setting_max_result_window;
