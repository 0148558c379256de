/* The `_geo_distance` sort: a key on a field of points, whose values are distances. */
#pragma once
#include "collect/sort.h"

/* Sets the key's `field` and `geo`, from all options but `order`, `mode` and `nested`. */
bool geo_sort_parse(Arena *arena, const Json *options, SortKey *key, Error *err);
bool geo_sort_bind(BoundKey *key, const ShardContext *shard, Error *err);
/* The key of the distance that stands for a document's points. */
int64_t geo_sort_key(const SortKey *key, const int64_t *points, uint32_t count, Arena *arena);
/* May drop documents whose distance has a key above `most`. */
void geo_sort_narrow(const SortKey *key, int64_t most, ColumnReader *reader, uint32_t window,
                     WindowBits *docs);
