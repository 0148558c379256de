/* A box or a circle on the earth, tested against a column of points. The latitudes are a range of
 * keys, which the packed block answers; only the points in that band are unpacked. */
#pragma once
#include "mapping/geo/point.h"
#include "query/match/matchers.h"

typedef struct GeoArea {
    KeyRange band;
    uint32_t west, width; /* In steps of longitude, going east and around. */
    bool is_circle;
    GeoPoint centre;
    double haversine_max;
} GeoArea;

/* Of valid points. The edges are rounded as points are, so a point on an edge is inside. A box
 * whose west is greater than its east crosses the date line. */
GeoArea geo_area_of_box(GeoPoint south_west, GeoPoint north_east);
GeoArea geo_area_of_circle(GeoPoint centre, double meters);

/* Narrows `docs` to those with a point in the area. */
void geo_area_keep(const GeoArea *area, ColumnReader *reader, uint32_t window, WindowBits *docs);
/* Borrows `area`. Does not score. */
Matcher *matcher_of_area(Workspace *workspace, const Column *column, const GeoArea *area);
