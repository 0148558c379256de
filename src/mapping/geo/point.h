/* Points on the earth, as columns hold them, and the distances between them.
 *
 *   key = i32 latitude, u32 longitude + 2^31             (high half first)
 *
 * Each coordinate is rounded down to one of 2^32 steps, as Lucene does, which is within a
 * centimetre. Keys ascend by latitude, so a band of latitudes is one range of keys. */
#pragma once
#include "json/json.h"
#include <math.h>

typedef struct GeoPoint {
    double lat, lon; /* In degrees. */
} GeoPoint;

#define EARTH_RADIUS_METERS 6371008.7714
#define RADIANS_PER_DEGREE (M_PI / 180)
#define GEO_LAT_STEP (180 / 0x1p32)
#define GEO_LON_STEP (360 / 0x1p32)

static inline int32_t geo_lat_floor(double lat)
{
    return (int32_t)fmin(floor(lat / GEO_LAT_STEP), INT32_MAX);
}

static inline int32_t geo_lat_ceiling(double lat)
{
    return (int32_t)fmin(ceil(lat / GEO_LAT_STEP), INT32_MAX);
}

static inline int32_t geo_lon_floor(double lon)
{
    return (int32_t)fmin(floor(lon / GEO_LON_STEP), INT32_MAX);
}

static inline int64_t geo_key_of_steps(int32_t lat, int32_t lon)
{
    return (int64_t)((uint64_t)(uint32_t)lat << 32 | ((uint32_t)lon ^ 0x80000000U));
}

static inline int32_t geo_key_lat(int64_t key)
{
    return (int32_t)(key >> 32);
}

static inline int32_t geo_key_lon(int64_t key)
{
    return (int32_t)((uint32_t)key ^ 0x80000000U);
}

/* Of a valid point. */
static inline int64_t geo_encode(GeoPoint point)
{
    return geo_key_of_steps(geo_lat_floor(point.lat), geo_lon_floor(point.lon));
}

static inline GeoPoint geo_decode(int64_t key)
{
    return (GeoPoint){geo_key_lat(key) * GEO_LAT_STEP, geo_key_lon(key) * GEO_LON_STEP};
}

static inline bool geo_is_valid(GeoPoint point)
{
    return fabs(point.lat) <= 90 && fabs(point.lon) <= 180;
}

/* The valid point reached by going on over a pole or the date line. Both must be finite. */
GeoPoint geo_normalize(GeoPoint point);

/* In meters: along a great circle, and as if the earth were flat between the two. */
double geo_arc_distance(GeoPoint a, GeoPoint b);
double geo_plane_distance(GeoPoint a, GeoPoint b);
/* For each key, sin^2 of half its angle from `centre`, to 13 digits. */
void geo_haversines(GeoPoint centre, const int64_t *keys, size_t count, double *restrict out);
/* geo_arc_distance from `centre` to each key, to 9 digits. */
void geo_arc_distances(GeoPoint centre, const int64_t *keys, size_t count, double *restrict out);

/* Whether an array or an object is one point, and not a list of them. */
bool geo_is_one_point(const Json *container);
/* Reads `{lat, lon}`, GeoJSON, `[lon, lat]`, "lat,lon", "POINT (lon lat)" or a geohash, which
 * stands for its south-west corner. The point may be invalid. Fails with ERR_PARSE. */
bool geo_parse_point(const Json *value, GeoPoint *point, Error *err);
/* The same. A third coordinate is refused unless `allow_height`. */
bool geo_parse_point_strictly(const Json *value, bool allow_height, GeoPoint *point, Error *err);
bool geo_parse_geohash(Str text, GeoPoint *south_west, GeoPoint *north_east, Error *err);
/* Reads `KEYWORD (a b c)`, with `separator` between up to `capacity` numbers. Gives their count,
 * or 0 if the text is not of that form. */
size_t geo_parse_wkt(Str text, const char *keyword, char separator, double *numbers,
                     size_t capacity);

/* The meters in one `km`, `mi` and so on. */
bool geo_parse_unit(Str name, double *meters, Error *err);
/* Such as `12km`. A bare number counts units of `unit_meters`. */
bool geo_parse_distance(Str text, double unit_meters, double *meters, Error *err);

/* The options `validation_method` and `distance_type`. */
bool geo_read_validation(const Json *value, bool *coerce, Error *err);
bool geo_read_distance_type(const Json *value, bool *plane, Error *err);
/* Refuses an invalid point, unless `coerce` has it normalized. */
bool geo_validate(GeoPoint *point, bool coerce, Error *err);
