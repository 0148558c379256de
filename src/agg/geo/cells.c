#include "agg/geo/cells.h"
#include "mapping/geo/geohash.h"
#include <inttypes.h>
#include <pthread.h>

#define MERCATOR_MAX_LAT 85.0511287798066
/* Above the error of a piece's parabola, in heights of the map. */
#define PIECE_ERROR 1e-8

enum { PIECE_SHIFT = 20, PIECES = 1 << (32 - PIECE_SHIFT), PIECE_MIDDLE = 1 << (PIECE_SHIFT - 1) };

/* The projection near the middle of a band of latitudes, by steps from there. */
typedef struct MercatorPiece {
    double value, slope, bend;
} MercatorPiece;

static MercatorPiece pieces[PIECES];

bool geo_grid_read_precision(GeoGrid *grid, const Json *value, Error *err)
{
    bool is_hash = grid->kind == GRID_GEOHASH;
    int64_t whole;
    if (is_hash && value->type == JSON_STRING && !str_to_int64(value->text, &whole))
        return geohash_read_precision(value, &grid->precision, err);
    if (!json_read_int64(value, &whole, err))
        return false;
    int least = is_hash, most = is_hash ? (int)GEOHASH_MAX_LENGTH : (int)GEOTILE_MAX_ZOOM;
    grid->precision = (int)whole;
    return (whole >= least && whole <= most) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Invalid %s precision of %" PRId64 ". Must be between %d and %d.",
                     is_hash ? "geohash aggregation" : "geotile_grid", whole, least, most);
}

int64_t geo_grid_last_cell(GeoGrid grid)
{
    return (INT64_C(1) << (grid.kind == GRID_GEOHASH ? 5 : 2) * grid.precision) - 1;
}

/* Moves bit i to bit 2i. */
static inline uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

SIMD_CLONES static void hash_cells(int length, const int64_t *points, uint32_t count,
                                   int64_t *restrict cells)
{
    uint64_t dropped = 64 - 5 * (uint64_t)length;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t point = (uint64_t)points[i] ^ UINT64_C(1) << 63;
        cells[i] = (int64_t)((spread(point & UINT32_MAX) << 1 | spread(point >> 32)) >> dropped);
    }
}

/* From 0 at the top of the map to 1 at its bottom. */
static double mercator(double lat)
{
    double sine = sin(lat * RADIANS_PER_DEGREE);
    return 0.5 - log((1 + sine) / (1 - sine)) / (4 * M_PI);
}

static void fill_pieces(void)
{
    const double step = GEO_LAT_STEP * RADIANS_PER_DEGREE;
    for (int i = 0; i < PIECES; i++) {
        double lat = ((double)i * (1 << PIECE_SHIFT) + PIECE_MIDDLE - 0x1p31) * GEO_LAT_STEP;
        double angle = lat * RADIANS_PER_DEGREE, slope = -step / (2 * M_PI * cos(angle));
        pieces[i] = (MercatorPiece){mercator(lat), slope, slope * step * tan(angle) / 2};
    }
}

static int64_t exact_row(int64_t point, double tiles)
{
    double lat = fmin(fmax(geo_decode(point).lat, -MERCATOR_MAX_LAT), MERCATOR_MAX_LAT);
    return (int64_t)fmin(fmax(floor(mercator(lat) * tiles), 0), tiles - 1);
}

/* A parabola settles the row, unless it lands within its error of an edge. */
static void tile_cells(int zoom, const int64_t *points, uint32_t count, int64_t *cells)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_pieces);
    double tiles = (double)(1 << zoom), margin = PIECE_ERROR * tiles;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lat = (uint32_t)geo_key_lat(points[i]) ^ 0x80000000U;
        const MercatorPiece *piece = &pieces[lat >> PIECE_SHIFT];
        double steps = (int32_t)(lat % (1 << PIECE_SHIFT)) - PIECE_MIDDLE;
        double y = (piece->value + steps * (piece->slope + steps * piece->bend)) * tiles;
        int64_t row = (int64_t)(y - margin);
        if (UNLIKELY(row != (int64_t)(y + margin) || y < 0 || y >= tiles))
            row = exact_row(points[i], tiles);
        cells[i] = (points[i] & UINT32_MAX) >> (32 - zoom) << zoom | row;
    }
}

void geo_grid_cells(GeoGrid grid, const int64_t *points, uint32_t count, int64_t *cells)
{
    if (grid.kind == GRID_GEOHASH)
        hash_cells(grid.precision, points, count, cells);
    else
        tile_cells(grid.precision, points, count, cells);
}

void geo_grid_print(GeoGrid grid, int64_t cell, Buf *out)
{
    if (grid.kind == GRID_GEOHASH) {
        for (int left = grid.precision; left-- > 0;)
            buf_append_char(out, "0123456789bcdefghjkmnpqrstuvwxyz"[cell >> 5 * left & 31]);
        return;
    }
    buf_format(out, "%d/%" PRId64 "/%" PRId64, grid.precision, cell >> grid.precision,
               cell % (1 << grid.precision));
}

bool geo_grid_parse_tile(GeoGrid grid, Str text, int64_t *cell, Error *err)
{
    int64_t parts[3] = {0}, tiles = INT64_C(1) << grid.precision;
    Str rest = text;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(parts); i++) {
        size_t end = i < 2 ? str_find(rest, '/') : rest.len;
        ok = end != STR_NOT_FOUND && str_to_int64(str_slice(rest, 0, end), &parts[i]) &&
             parts[i] >= 0 && (i ? parts[i] < tiles : parts[i] == grid.precision);
        if (ok && i < 2)
            rest = str_skip(rest, end + 1);
    }
    if (!ok)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Invalid geotile_grid hash string of %.*s. Must be three integers in a "
                         "form \"zoom/x/y\", at zoom %d.",
                         STR_ARG(text), grid.precision);
    *cell = parts[1] << grid.precision | parts[2];
    return true;
}

/* The outermost rows reach the poles, whose points they hold. */
static double row_top(int64_t row, int64_t tiles)
{
    if (row == 0 || row == tiles)
        return row ? -90 : 90;
    return atan(sinh(M_PI * (1 - 2 * (double)row / (double)tiles))) / RADIANS_PER_DEGREE;
}

static void cell_corners(GeoGrid grid, int64_t cell, GeoPoint *low, GeoPoint *high)
{
    if (grid.kind == GRID_TILES) {
        int64_t tiles = INT64_C(1) << grid.precision, row = cell % tiles;
        double width = 360 / (double)tiles, left = (double)(cell >> grid.precision) * width - 180;
        *low = (GeoPoint){row_top(row + 1, tiles), left};
        *high = (GeoPoint){row_top(row, tiles), left + width};
        return;
    }
    double start[2] = {-180, -90}, size[2] = {360, 180};
    for (int bit = 0, bits = 5 * grid.precision; bit < bits; bit++) {
        size[bit % 2] /= 2;
        start[bit % 2] += size[bit % 2] * (double)(cell >> (bits - 1 - bit) & 1);
    }
    *low = (GeoPoint){start[1], start[0]};
    *high = (GeoPoint){start[1] + size[1], start[0] + size[0]};
}

bool geo_grid_cell_meets(GeoGrid grid, int64_t cell, GeoPoint top_left, GeoPoint bottom_right)
{
    GeoPoint low, high;
    cell_corners(grid, cell, &low, &high);
    bool passes_left = high.lon > top_left.lon, precedes_right = low.lon < bottom_right.lon;
    return low.lat < top_left.lat && high.lat > bottom_right.lat &&
           (top_left.lon > bottom_right.lon ? passes_left || precedes_right
                                            : passes_left && precedes_right);
}
