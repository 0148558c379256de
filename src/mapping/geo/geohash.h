/* Naming the cells of the geohash grid. */
#pragma once
#include "mapping/geo/point.h"

enum { GEOHASH_MAX_LENGTH = 12, GEOHASH_NEIGHBOURS = 8 };

/* Of a valid point. */
Str geohash_encode(Arena *arena, GeoPoint point, int length);
/* The cells around a valid one, which are fewer at a pole. Returns their number. */
size_t geohash_neighbours(Arena *arena, Str cell, Str out[GEOHASH_NEIGHBOURS]);
/* A length, or a distance, which stands for the length of cells that are no larger. */
bool geohash_read_precision(const Json *value, int *length, Error *err);
/* The cell of a point in any form. A geohash that is shorter than `length` stays so. */
bool geohash_read(const Json *value, int length, Arena *arena, Str *cell, Error *err);
