/* `collapse`: only the best hit for each value of a field, and searches within its group. */
#pragma once
#include "base/vec.h"
#include "fetch/inner_hits.h"

typedef struct GroupSearch {
    InnerHits hits;
    const struct Collapse *collapse; /* NULL for none. */
} GroupSearch;

typedef struct Collapse {
    SortKey key;
    VEC(GroupSearch) inner_hits;
} Collapse;

const Collapse *collapse_parse(Arena *arena, const Json *json, bool is_inner, Error *err);
const BoundKey *collapse_bind(const Collapse *collapse, const ShardContext *shard, Error *err);
/* A filter for the documents of one group. */
const Query *collapse_group_query(const Collapse *collapse, SortValue group, Arena *arena);
