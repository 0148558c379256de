/* The cells of the geohash and map tile grids. At one precision a cell is a number from 0, and
 * cells are ordered as Elasticsearch orders them: a geohash by its text, a tile by x and then y. */
#pragma once
#include "base/buf.h"
#include "mapping/geo/point.h"

enum { GEOTILE_MAX_ZOOM = 29 };

typedef struct GeoGrid {
    enum { GRID_GEOHASH, GRID_TILES } kind;
    int precision; /* The length of a geohash, or the zoom. */
} GeoGrid;

/* `grid` has its kind. */
bool geo_grid_read_precision(GeoGrid *grid, const Json *value, Error *err);
int64_t geo_grid_last_cell(GeoGrid grid);
/* `points` are keys of a column. */
void geo_grid_cells(GeoGrid grid, const int64_t *points, uint32_t count, int64_t *cells);
/* Appends a geohash, or `zoom/x/y`. */
void geo_grid_print(GeoGrid grid, int64_t cell, Buf *out);
/* Reads `zoom/x/y`, at the grid's zoom. */
bool geo_grid_parse_tile(GeoGrid grid, Str text, int64_t *cell, Error *err);
/* Whether the cell overlaps a box, which crosses the date line if its left is east of its right. */
bool geo_grid_cell_meets(GeoGrid grid, int64_t cell, GeoPoint top_left, GeoPoint bottom_right);
