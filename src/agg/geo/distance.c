/* `geo_distance`: a bucket for each ring around a point. The rings' edges cut the earth into bands.
 * A quick haversine finds a point's band, unless the point is so near an edge that it is measured.
 */
#include "agg/bucket/range.h"
#include "mapping/geo/point.h"

/* Bounds on the quick haversine's error: relative, and absolute. */
#define RELATIVE_ERROR 1e-11
#define ABSOLUTE_ERROR 1e-15

typedef struct DistanceAgg {
    RangeAgg base;
    GeoPoint origin;
    double unit_meters;
    bool is_plane;
    double *limits; /* Each ring's two ends. */
    /* All those ends, ascending, as keys. Band i ends at edge i. */
    int64_t *edges;
    size_t edge_count;
    double *haversines; /* Of each band's start, and then of the last one's end. */
    uint32_t *bands;    /* By end: the band that starts there. */
} DistanceAgg;

typedef struct DistanceCollector {
    FixedCollector fixed;
    VEC(double) haversines;
    VEC(uint32_t) bands;
    VEC(WindowBits) before; /* By band: the documents in all earlier ones. */
} DistanceCollector;

static uint32_t band_of(const DistanceAgg *agg, double distance)
{
    return (uint32_t)sorted_keys_below(agg->edges, agg->edge_count,
                                       key_from_double(distance + 0.0) + 1);
}

static bool read_limits(DistanceAgg *agg, Arena *arena, Error *err)
{
    agg->limits = arena_array(arena, double, 2 * agg->base.ranges.len);
    double *limit = agg->limits;
    VEC_FOR_EACH(range, &agg->base.ranges) {
        for (size_t end = 0; end < 2; end++, limit++) {
            *limit = end ? INFINITY : 0;
            if (range->ends[end] && !json_read_double(range->ends[end], limit, err))
                return false;
            if (isnan(*limit))
                return error_set(err, ERR_ILLEGAL_ARGUMENT, "A distance must be a number");
        }
    }
    return true;
}

static void list_edges(DistanceAgg *agg, Arena *arena)
{
    size_t count = 2 * agg->base.ranges.len;
    agg->edges = arena_array(arena, int64_t, 2 * count);
    for (size_t i = 0; i < count; i++)
        agg->edges[i] = key_from_double(agg->limits[i] + 0.0);
    sort_keys(agg->edges, count, 0, agg->edges + count);
    agg->haversines = arena_array(arena, double, count + 2);
    agg->haversines[0] = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && agg->edges[i] == agg->edges[agg->edge_count - 1])
            continue;
        double angle = key_to_double(agg->edges[i]) * agg->unit_meters / (2 * EARTH_RADIUS_METERS);
        agg->edges[agg->edge_count++] = agg->edges[i];
        agg->haversines[agg->edge_count] = angle < 0 ? -1 : pow(sin(fmin(angle, M_PI_2)), 2);
    }
    agg->haversines[agg->edge_count + 1] = INFINITY;
    agg->bands = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        agg->bands[i] = band_of(agg, agg->limits[i]);
}

static bool distance_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    static const char *const own[] = {"origin", "center", "point", "unit", "distance_type", NULL};
    DistanceAgg *agg = (DistanceAgg *)base;
    const Json *unit = json_get(body, "unit"), *type = json_get(body, "distance_type");
    const Json *origin = NULL;
    for (size_t i = 0; i < 3 && !origin; i++)
        origin = json_get(body, own[i]);
    agg->unit_meters = 1;
    if (!range_parse_options(&agg->base, arena, body, own, err))
        return false;
    if (!origin)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Aggregation [%.*s] must define an [origin].",
                         STR_ARG(base->name));
    if (!geo_parse_point(origin, &agg->origin, err) || !geo_validate(&agg->origin, false, err) ||
        (unit && !geo_parse_unit(unit->text, &agg->unit_meters, err)) ||
        (type && !geo_read_distance_type(type, &agg->is_plane, err)) ||
        !read_limits(agg, arena, err))
        return false;
    list_edges(agg, arena);
    return true;
}

static bool distance_bind(BoundAgg *bound, UNUSED const ShardContext *shard, UNUSED Error *err)
{
    const DistanceAgg *agg = (const DistanceAgg *)bound->agg;
    bound->shape.format = value_format_of(VALUE_DOUBLE);
    bound->shape.limits = agg->limits;
    bound->shape.limit_count = 2 * agg->base.ranges.len;
    return true;
}

/* Searches for all points together, so that no step waits for the one before. */
SIMD_CLONES static void find_bands(const DistanceAgg *agg, const double *haversines, uint32_t count,
                                   uint32_t *restrict bands)
{
    const double *starts = agg->haversines;
    memset(bands, 0, count * sizeof *bands);
    for (uint32_t left = (uint32_t)agg->edge_count + 1; left > 1; left -= left / 2) {
        for (uint32_t i = 0, half = left / 2; i < count; i++)
            bands[i] += half & -(uint32_t)(haversines[i] >= starts[bands[i] + half]);
    }
}

static void place_points(const DistanceAgg *agg, ColumnValues points, double *haversines,
                         uint32_t *bands)
{
    if (!agg->is_plane) {
        geo_haversines(agg->origin, points.keys, points.count, haversines);
        find_bands(agg, haversines, points.count, bands);
    }
    for (uint32_t i = 0; i < points.count; i++) {
        if (!agg->is_plane) {
            double error = haversines[i] * RELATIVE_ERROR + ABSOLUTE_ERROR;
            const double *ends = &agg->haversines[bands[i]];
            if (LIKELY(haversines[i] - error > ends[0] && haversines[i] + error < ends[1]))
                continue;
        }
        double meters = (agg->is_plane ? geo_plane_distance
                                       : geo_arc_distance)(agg->origin, geo_decode(points.keys[i]));
        bands[i] = band_of(agg, meters / agg->unit_meters);
    }
}

static void fill_rings(DistanceCollector *collector, const DocBatch *docs, ColumnValues points)
{
    const Collector *base = &collector->fixed.table.base;
    const DistanceAgg *agg = (const DistanceAgg *)base->agg;
    const uint32_t *bands = collector->bands.items, *ends = agg->bands;
    WindowBits *before = collector->before.items;
    bool one_at_most = !base->values.column || base->values.column->single;
    if (one_at_most) {
        memset(before, 0, (agg->edge_count + 2) * sizeof *before);
        for (uint32_t i = 0; i < points.count; i++)
            window_add(&before[bands[i] + 1], docs->offsets[points.rows ? points.rows[i] : i]);
        for (size_t band = 1; band <= agg->edge_count; band++)
            window_or(&before[band], &before[band - 1]);
    }
    VEC_FOR_EACH(ring, &collector->fixed.sets) {
        window_clear(ring);
        if (one_at_most) {
            *ring = before[ends[1]];
            window_and_not(ring, &before[ends[0]]);
        }
        for (uint32_t i = 0; !one_at_most && i < points.count; i++) {
            if (bands[i] >= ends[0] && bands[i] < ends[1])
                window_add(ring, docs->offsets[points.rows ? points.rows[i] : i]);
        }
        ends += 2;
    }
}

static bool distance_enter(Collector *base, Error *err)
{
    DistanceCollector *collector = (DistanceCollector *)base;
    const DistanceAgg *agg = (const DistanceAgg *)base->agg;
    return agg_reserve(base->arena, &collector->before, agg->edge_count + 2, err) &&
           fixed_enter(&collector->fixed, agg->base.ranges.len, NULL, err);
}

static bool distance_collect(Collector *base, const AggBatch *batch, Error *err)
{
    DistanceCollector *collector = (DistanceCollector *)base;
    ColumnValues points;
    if (!values_read_keys(&base->values, &batch->docs, &points, err) ||
        !agg_reserve(base->arena, &collector->haversines, points.count + 1, err) ||
        !agg_reserve(base->arena, &collector->bands, points.count + 1, err))
        return false;
    place_points((const DistanceAgg *)base->agg, points, collector->haversines.items,
                 collector->bands.items);
    fill_rings(collector, &batch->docs, points);
    return fixed_collect_sets(&collector->fixed, batch, err);
}

const AggType geo_distance_agg_type = {
    .name = "geo_distance",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_POINTS,
    .agg_size = sizeof(DistanceAgg),
    .collector_size = sizeof(DistanceCollector),
    .parse = distance_parse,
    .bind = distance_bind,
    .enter = distance_enter,
    .collect = distance_collect,
    .finish = fixed_finish,
    .merge = bucket_list_merge,
    .transfer = placed_buckets_transfer,
    .render = range_render,
};
