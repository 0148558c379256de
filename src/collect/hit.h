/* A ranked document, before anything of it is fetched. */
#pragma once
#include "collect/sort.h"

typedef struct Hit {
    const SortValue *values;
    float score;    /* NaN when none was computed. */
    uint32_t shard; /* The shard's position in the request. */
    uint32_t doc;   /* The document's number in the shard's view. */
} Hit;

/* With its own copy of the first `value_count` sort values. */
Hit hit_copy(const Hit *hit, size_t value_count, Arena *arena);

bool hit_comes_first(Sort sort, const Hit *a, const Hit *b);

/* Best first. */
typedef struct HitList {
    Hit *items;
    size_t len;
} HitList;

/* The best `limit` of both lists. */
HitList hit_list_merge(Sort sort, HitList a, HitList b, size_t limit, Arena *arena);
/* The same for hits whose values end with their group, keeping only the best of each group. */
HitList hit_list_merge_groups(Sort sort, HitList a, HitList b, size_t limit, Arena *arena);
/* Puts hits in order again, after their values have changed. */
void hit_list_sort(Sort sort, HitList hits);
