/* Bounding boxes in requests. */
#pragma once
#include "mapping/geo/point.h"

/* Reads corners, sides or WKT. `coerce` is as for geo_validate. */
bool geo_parse_box(const Json *json, bool coerce, GeoPoint *south_west, GeoPoint *north_east,
                   Error *err);
