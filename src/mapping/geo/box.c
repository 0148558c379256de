#include "mapping/geo/box.h"

/* In the order of WKT's BBOX. */
typedef enum Edge { LEFT, RIGHT, TOP, BOTTOM, EDGE_COUNT } Edge;

/* A geohash stands for the corner of its cell that is asked for. */
static bool read_corner(const Json *value, Edge across, Edge up, double *edges, Error *err)
{
    GeoPoint low, high;
    if (!geo_parse_point(value, &low, err))
        return false;
    Error no_geohash;
    if (value->type != JSON_STRING || str_find(value->text, ',') != STR_NOT_FOUND ||
        !geo_parse_geohash(value->text, &low, &high, &no_geohash))
        high = low;
    edges[across] = across == LEFT ? low.lon : high.lon;
    edges[up] = up == BOTTOM ? low.lat : high.lat;
    return true;
}

static bool read_box_member(const Json *member, double *edges, Error *err)
{
    static const char *const sides[] = {"left", "right", "top", "bottom"};
    static const char *const corners[] = {"top_left", "top_right", "bottom_left", "bottom_right"};
    for (size_t i = 0; i < EDGE_COUNT; i++) {
        if (json_key_is(member, sides[i]))
            return json_read_double(member, &edges[i], err);
        if (json_key_is(member, corners[i]))
            return read_corner(member, i % 2 ? RIGHT : LEFT, i / 2 ? BOTTOM : TOP, edges, err);
    }
    if (!json_key_is(member, "wkt"))
        return error_set(err, ERR_PARSE, "failed to parse bounding box. unexpected field [%.*s]",
                         STR_ARG(member->key));
    return geo_parse_wkt(member->text, "BBOX", ',', edges, EDGE_COUNT) == EDGE_COUNT ||
           error_set(err, ERR_PARSE,
                     "failed to parse WKT bounding box. expected BBOX (left, right, top, bottom)");
}

bool geo_parse_box(const Json *json, bool coerce, GeoPoint *south_west, GeoPoint *north_east,
                   Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    double edges[EDGE_COUNT] = {NAN, NAN, NAN, NAN};
    JSON_FOR_EACH(member, json)
        if (!read_box_member(member, edges, err))
            return false;
    if (!isfinite(edges[LEFT] + edges[RIGHT] + edges[TOP] + edges[BOTTOM]))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a bounding box needs four finite edges");
    GeoPoint low = {edges[BOTTOM], edges[LEFT]}, high = {edges[TOP], edges[RIGHT]};
    if (high.lat < low.lat)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "top is below bottom corner: %g vs. %g",
                         high.lat, low.lat);
    if (coerce) {
        low.lat = fmax(-90, fmin(low.lat, 90));
        high.lat = fmax(-90, fmin(high.lat, 90));
        if (high.lon - low.lon >= 360) {
            low.lon = -180;
            high.lon = 180;
        }
    }
    *south_west = low;
    *north_east = high;
    return geo_validate(south_west, coerce, err) && geo_validate(north_east, coerce, err);
}
