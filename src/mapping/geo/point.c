#include "mapping/geo/point.h"

/* Into (-180, 180]. */
static double wrap_degrees(double degrees)
{
    double wrapped = fmod(degrees, 360);
    wrapped += wrapped <= 0 ? 360 : 0;
    return wrapped > 180 ? wrapped - 360 : wrapped;
}

GeoPoint geo_normalize(GeoPoint point)
{
    if (fabs(point.lat) > 90) {
        point.lat = wrap_degrees(point.lat);
        if (fabs(point.lat) > 90) {
            point.lat = copysign(180, point.lat) - point.lat;
            point.lon += 180;
        }
    }
    if (fabs(point.lon) > 180)
        point.lon = wrap_degrees(point.lon);
    return point;
}

double geo_arc_distance(GeoPoint a, GeoPoint b)
{
    double lat_a = a.lat * RADIANS_PER_DEGREE, lat_b = b.lat * RADIANS_PER_DEGREE;
    /* In Lucene's form, so that the two round alike between points that nearly coincide. */
    double versine = (1 - cos(lat_a - lat_b)) +
                     cos(lat_a) * cos(lat_b) * (1 - cos((a.lon - b.lon) * RADIANS_PER_DEGREE));
    return 2 * EARTH_RADIUS_METERS * asin(fmin(1, sqrt(fmax(0, versine) / 2)));
}

/* Of 0 to 90 degrees, to 14 digits. Unlike the library's, it can be vectorized. */
static inline double sine_of_degrees(double degrees)
{
    double x = degrees * RADIANS_PER_DEGREE, square = x * x, sum = 1;
#pragma GCC unroll 9
    for (int n = 18; n > 0; n -= 2)
        sum = 1 - sum * square * (1.0 / (n * (n + 1)));
    return x * sum;
}

SIMD_CLONES void geo_haversines(GeoPoint centre, const int64_t *keys, size_t count,
                                double *restrict out)
{
    double cosine = cos(centre.lat * RADIANS_PER_DEGREE);
    for (size_t i = 0; i < count; i++) {
        GeoPoint point = geo_decode(keys[i]);
        double apart = fabs(point.lon - centre.lon), around = 360 - apart;
        double north = sine_of_degrees(fabs(point.lat - centre.lat) / 2);
        double east = sine_of_degrees((apart < around ? apart : around) / 2);
        out[i] = north * north + cosine * sine_of_degrees(90 - fabs(point.lat)) * east * east;
    }
}

void geo_arc_distances(GeoPoint centre, const int64_t *keys, size_t count, double *restrict out)
{
    geo_haversines(centre, keys, count, out);
    /* Near the centre and its antipode, the result depends on how the haversine was rounded. */
    for (size_t i = 0; i < count; i++)
        out[i] = out[i] > 1e-7 && out[i] < 0.999 ? 2 * EARTH_RADIUS_METERS * asin(sqrt(out[i]))
                                                 : geo_arc_distance(centre, geo_decode(keys[i]));
}

double geo_plane_distance(GeoPoint a, GeoPoint b)
{
    double x = (b.lon - a.lon) * RADIANS_PER_DEGREE * cos((a.lat + b.lat) / 2 * RADIANS_PER_DEGREE);
    double y = (b.lat - a.lat) * RADIANS_PER_DEGREE;
    return sqrt(x * x + y * y) * EARTH_RADIUS_METERS;
}
