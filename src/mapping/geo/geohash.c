#include "mapping/geo/geohash.h"

Str geohash_encode(Arena *arena, GeoPoint point, int length)
{
    uint32_t halves[2] = {(uint32_t)geo_lon_floor(point.lon) ^ 0x80000000U,
                          (uint32_t)geo_lat_floor(point.lat) ^ 0x80000000U};
    char *cell = arena_alloc(arena, (size_t)length);
    for (int i = 0; i < length; i++) {
        unsigned digit = 0;
        for (int bit = 5 * i; bit < 5 * i + 5; bit++)
            digit = digit << 1 | (halves[bit % 2] >> (31 - bit / 2) & 1);
        cell[i] = "0123456789bcdefghjkmnpqrstuvwxyz"[digit];
    }
    return (Str){cell, (size_t)length};
}

size_t geohash_neighbours(Arena *arena, Str cell, Str out[GEOHASH_NEIGHBOURS])
{
    GeoPoint low, high;
    Error ignored;
    size_t count = 0;
    if (!geo_parse_geohash(cell, &low, &high, &ignored))
        return 0;
    for (int north = -1; north <= 1; north++) {
        for (int east = -1; east <= 1; east++) {
            GeoPoint centre = {low.lat + (north + 0.5) * (high.lat - low.lat),
                               low.lon + (east + 0.5) * (high.lon - low.lon)};
            if ((north || east) && fabs(centre.lat) < 90)
                out[count++] = geohash_encode(arena, geo_normalize(centre), (int)cell.len);
        }
    }
    return count;
}

bool geohash_read_precision(const Json *value, int *length, Error *err)
{
    int64_t whole;
    double meters;
    if (value->type != JSON_STRING || str_to_int64(value->text, &whole))
        return json_read_int(value, 1, GEOHASH_MAX_LENGTH, length, err);
    if (!geo_parse_distance(value->text, 1, &meters, err))
        return false;
    /* Cells are about twice as wide as high, and two characters halve the width five times. */
    const double equator = 2 * M_PI * 6378137.0, pole_to_pole = M_PI * 6356752.314245;
    double columns = ceil(equator / (meters / (1 + pole_to_pole / equator)));
    int bits = (int)fmax(1, fmin(ceil(log2(columns)), 64));
    *length = MIN(bits / 5 * 2 + (bits % 5 > 0) + (bits % 5 > 3), (int)GEOHASH_MAX_LENGTH);
    return true;
}

bool geohash_read(const Json *value, int length, Arena *arena, Str *cell, Error *err)
{
    GeoPoint point, corner;
    if (value->type == JSON_STRING && value->text.len &&
        geo_parse_geohash(value->text, &point, &corner, err)) {
        *cell = str_slice(value->text, 0, MIN(value->text.len, (size_t)length));
        return true;
    }
    if (!geo_parse_point(value, &point, err) || !geo_validate(&point, false, err))
        return false;
    *cell = geohash_encode(arena, point, length);
    return true;
}
