#include "query/match/geo_area.h"

/* In degrees, more than a step and any rounding. It widens only the box around a circle. */
#define BOX_MARGIN 1e-6

GeoArea geo_area_of_box(GeoPoint south_west, GeoPoint north_east)
{
    uint32_t west = (uint32_t)geo_lon_floor(south_west.lon);
    uint32_t width = (uint32_t)geo_lon_floor(north_east.lon) - west;
    return (GeoArea){.band = {geo_key_of_steps(geo_lat_floor(south_west.lat), INT32_MIN),
                              geo_key_of_steps(geo_lat_floor(north_east.lat), INT32_MAX)},
                     .west = west,
                     .width = width == 0 && south_west.lon > north_east.lon ? UINT32_MAX : width};
}

GeoArea geo_area_of_circle(GeoPoint centre, double meters)
{
    double angle = fmin(meters / EARTH_RADIUS_METERS, M_PI);
    double reach = angle / RADIANS_PER_DEGREE + BOX_MARGIN;
    double cosine = cos(centre.lat * RADIANS_PER_DEGREE);
    GeoPoint low = {fmax(centre.lat - reach, -90), -180},
             high = {fmin(centre.lat + reach, 90), 180};
    if (fabs(centre.lat) + reach < 90) {
        double sideways =
            asin(fmin(1, sin(reach * RADIANS_PER_DEGREE) / cosine)) / RADIANS_PER_DEGREE;
        low = geo_normalize((GeoPoint){low.lat, centre.lon - sideways});
        high = geo_normalize((GeoPoint){high.lat, centre.lon + sideways});
    }
    GeoArea area = geo_area_of_box(low, high);
    area.is_circle = angle < M_PI;
    area.centre = centre;
    area.haversine_max = sin(angle / 2) * sin(angle / 2);
    return area;
}

/* A document may be in the band by one point, and have others outside it. */
SIMD_CLONES static void test_box(const GeoArea *area, const int64_t *keys, size_t count,
                                 uint8_t *restrict inside)
{
    uint32_t west = area->west, width = area->width;
    KeyRange band = area->band;
    for (size_t i = 0; i < count; i++)
        inside[i] = ((uint32_t)geo_key_lon(keys[i]) - west <= width) & (keys[i] >= band.min) &
                    (keys[i] <= band.max);
}

enum { CHUNK = WINDOW_DOCS };

SIMD_CLONES static void test_distances(const GeoArea *area, const int64_t *keys, size_t count,
                                       uint8_t *restrict inside)
{
    double haversines[CHUNK], most = area->haversine_max;
    geo_haversines(area->centre, keys, count, haversines);
    for (size_t i = 0; i < count; i++)
        inside[i] = haversines[i] <= most;
}

/* Some values of a batch, from `first` on. */
static void add_inside(const GeoArea *area, const ColumnValues *values, uint32_t first,
                       const uint16_t *offsets, WindowBits *found)
{
    const int64_t *keys = values->keys + first;
    uint32_t count = MIN(values->count - first, (uint32_t)CHUNK), kept = 0;
    uint8_t inside[CHUNK];
    uint16_t places[CHUNK] = {0};
    int64_t near[CHUNK];
    test_box(area, keys, count, inside);
    for (uint32_t i = 0; i < count; i++) {
        places[kept] = (uint16_t)i;
        kept += inside[i];
    }
    if (area->is_circle && kept) {
        for (uint32_t i = 0; i < kept; i++)
            near[i] = keys[places[i]];
        test_distances(area, near, kept, inside);
        count = kept;
        for (uint32_t i = kept = 0; i < count; i++) {
            places[kept] = places[i];
            kept += inside[i];
        }
    }
    for (uint32_t i = 0; i < kept; i++)
        places[i] = offsets[values->rows ? values->rows[first + places[i]] : first + places[i]];
    WindowBits own;
    window_from_list(&own, places, kept);
    window_or(found, &own);
}

void geo_area_keep(const GeoArea *area, ColumnReader *reader, uint32_t window, WindowBits *docs)
{
    column_keep_range(reader, window, area->band, docs);
    if (window_is_empty(docs) || (area->width == UINT32_MAX && !area->is_circle))
        return;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    DocBatch batch = {window, window_list(docs, offsets), offsets, docs, false};
    ColumnValues values = column_read_keys(reader, &batch);
    window_clear(docs);
    for (uint32_t first = 0; first < values.count; first += CHUNK)
        add_inside(area, &values, first, offsets, docs);
}

typedef struct AreaMatcher {
    Matcher base;
    const Column *column;
    const GeoArea *area;
} AreaMatcher;

static uint32_t area_next_window(Matcher *matcher, uint32_t from)
{
    AreaMatcher *scan = (AreaMatcher *)matcher;
    return column_next_window(scan->column, from, matcher->window_count, scan->area->band);
}

static void area_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    AreaMatcher *scan = (AreaMatcher *)matcher;
    geo_area_keep(scan->area, workspace_reader(matcher->workspace, scan->column), window, docs);
}

Matcher *matcher_of_area(Workspace *workspace, const Column *column, const GeoArea *area)
{
    static const MatcherType type = {.next_window = area_next_window, .match = area_match};
    KeyRange all = column->bounds;
    double band = (double)MIN(area->band.max, all.max) - (double)MAX(area->band.min, all.min);
    if (column->doc_count == 0 || band < 0)
        return matcher_none(workspace);
    double share = (band + 1) / ((double)all.max - (double)all.min + 1);
    AreaMatcher *scan =
        matcher_create(workspace, &type, sizeof *scan, (uint64_t)(column->doc_count * share) + 1);
    scan->base.effort = READS_COLUMN;
    scan->column = column;
    scan->area = area;
    return &scan->base;
}
