/* `geo_bounds` and `geo_centroid`. Both work on whole steps of a coordinate, so they are exact, and
 * the same in any order. */
#include "agg/agg.h"
#include "mapping/geo/point.h"

enum { BOUNDS, CENTROID };

/* Each is a greatest value, so zero stands for none. `west` and `east` halves of the earth are kept
 * apart, because the narrower box may cross the date line. */
enum { NORTH, SOUTH, WEST_RIGHT, WEST_LEFT, EAST_RIGHT, EAST_LEFT, REACH_COUNT };

typedef struct Extent {
    int64_t count;
    union {
        uint32_t reach[REACH_COUNT];
        struct {
            __int128 lat, lon;
        } sum;
    };
} Extent;

typedef struct ExtentAgg {
    Agg base;
    bool wraps;
} ExtentAgg;

typedef struct ExtentCollector {
    Collector base;
    VEC(Extent) extents;
} ExtentCollector;

static bool bounds_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    bool *wraps = &((ExtentAgg *)base)->wraps;
    *wraps = true;
    JSON_FOR_EACH(member, body) {
        if (!(json_key_is(member, "wrap_longitude") ? json_read_bool(member, wraps, err)
                                                    : agg_read_common_option(base, member, err)))
            return false;
    }
    return true;
}

#define TOP_BIT 0x80000000U

/* A longitude has its top bit in the east. Flipping that, or all others, gives it to each reach of
 * its own half, and the mask takes the rest. */
static inline void stretch(uint32_t reach[REACH_COUNT], int64_t point)
{
    uint32_t lat = (uint32_t)geo_key_lat(point) ^ TOP_BIT, lon = (uint32_t)point;
    uint32_t east = (uint32_t)((int32_t)lon >> 31);
    reach[NORTH] = MAX(reach[NORTH], lat);
    reach[SOUTH] = MAX(reach[SOUTH], ~lat);
    reach[WEST_RIGHT] = MAX(reach[WEST_RIGHT], (lon ^ TOP_BIT) & ~east);
    reach[WEST_LEFT] = MAX(reach[WEST_LEFT], ~lon & ~east);
    reach[EAST_RIGHT] = MAX(reach[EAST_RIGHT], lon & east);
    reach[EAST_LEFT] = MAX(reach[EAST_LEFT], (lon ^ ~TOP_BIT) & east);
}

static void join(Extent *extent, const Extent *other, unsigned variant)
{
    extent->count += other->count;
    if (variant == CENTROID) {
        extent->sum.lat += other->sum.lat;
        extent->sum.lon += other->sum.lon;
        return;
    }
    for (size_t i = 0; i < REACH_COUNT; i++)
        extent->reach[i] = MAX(extent->reach[i], other->reach[i]);
}

SIMD_CLONES static void add_to_one(Extent *extent, const int64_t *points, uint32_t count,
                                   unsigned variant)
{
    Extent all = {.count = count};
    if (variant == BOUNDS) {
        uint32_t reach[REACH_COUNT] = {0};
        for (uint32_t i = 0; i < count; i++)
            stretch(reach, points[i]);
        memcpy(all.reach, reach, sizeof reach);
    } else {
        int64_t lat = 0, lon = 0;
        for (uint32_t i = 0; i < count; i++) {
            lat += geo_key_lat(points[i]);
            lon += geo_key_lon(points[i]);
        }
        all.sum.lat = lat;
        all.sum.lon = lon;
    }
    join(extent, &all, variant);
}

SIMD_CLONES static void add_by_owner(Extent *extents, const AggBatch *batch, ColumnValues points,
                                     unsigned variant)
{
    for (uint32_t i = 0; i < points.count; i++) {
        Extent *extent = &extents[agg_batch_owner(batch, points.rows, i)];
        extent->count++;
        if (variant == BOUNDS) {
            stretch(extent->reach, points.keys[i]);
        } else {
            extent->sum.lat += geo_key_lat(points.keys[i]);
            extent->sum.lon += geo_key_lon(points.keys[i]);
        }
    }
}

static bool extent_collect(Collector *base, const AggBatch *batch, Error *err)
{
    ExtentCollector *collector = (ExtentCollector *)base;
    ColumnValues points;
    if (!values_read_keys(&base->values, &batch->docs, &points, err) ||
        !agg_reserve(base->arena, &collector->extents, agg_batch_owner_end(batch), err))
        return false;
    Extent *extents = collector->extents.items + batch->first_owner;
    if (batch->owners)
        add_by_owner(extents, batch, points, base->agg->type->variant);
    else
        add_to_one(extents, points.keys, points.count, base->agg->type->variant);
    return true;
}

static bool extent_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                          UNUSED Error *err)
{
    Extent all = {.sum = {0, 0}};
    VEC_FOR_EACH(slot, &slots) {
        const ExtentCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner < collector->extents.capacity)
            join(&all, &collector->extents.items[slot->owner], bound->agg->type->variant);
    }
    *result = all.count ? arena_copy(finish->arena, &all, sizeof all) : NULL;
    return true;
}

static bool extent_merge(const Agg *agg, void *const *parts, size_t count, UNUSED Arena *arena,
                         void **result, UNUSED Error *err)
{
    for (size_t i = 1; i < count; i++)
        join(parts[0], parts[i], agg->type->variant);
    *result = parts[0];
    return true;
}

static void extent_transfer(const Agg *agg, void **result, Transfer *t)
{
    Extent *extent = transfer_object(t, result, sizeof *extent);
    transfer_count(t, &extent->count);
    if (agg->type->variant == BOUNDS) {
        transfer_bytes(t, extent->reach, sizeof extent->reach);
        return;
    }
    transfer_bytes(t, &extent->sum, sizeof extent->sum);
    __int128 most = (__int128)extent->count << 32;
    transfer_require(t, MAX(extent->sum.lat, extent->sum.lon) < most &&
                            MIN(extent->sum.lat, extent->sum.lon) > -most);
}

static void render_point(JsonWriter *out, const char *key, GeoPoint point)
{
    json_put_object(out, key);
    json_put_double(out, "lat", point.lat);
    json_put_double(out, "lon", point.lon);
    json_end_object(out);
}

static double degrees(uint32_t steps, double step)
{
    return (int32_t)(steps ^ TOP_BIT) * step;
}

static bool bounds_render(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    if (!result)
        return true;
    const uint32_t *reach = ((const Extent *)result)->reach;
    double west[2] = {degrees(~reach[WEST_LEFT], GEO_LON_STEP),
                      degrees(reach[WEST_RIGHT] ^ TOP_BIT, GEO_LON_STEP)};
    double east[2] = {degrees(reach[EAST_LEFT] ^ ~TOP_BIT, GEO_LON_STEP),
                      degrees(reach[EAST_RIGHT], GEO_LON_STEP)};
    double left = reach[WEST_LEFT] ? west[0] : east[0],
           right = reach[EAST_LEFT] ? east[1] : west[1];
    if (((const ExtentAgg *)agg)->wraps && reach[WEST_LEFT] && reach[EAST_LEFT] &&
        360 - east[0] + west[1] < right - left) {
        left = east[0];
        right = west[1];
    }
    json_put_object(render->out, "bounds");
    render_point(render->out, "top_left", (GeoPoint){degrees(reach[NORTH], GEO_LAT_STEP), left});
    render_point(render->out, "bottom_right",
                 (GeoPoint){degrees(~reach[SOUTH], GEO_LAT_STEP), right});
    json_end_object(render->out);
    return true;
}

static bool centroid_render(UNUSED const Agg *agg, const void *result, AggRender *render,
                            UNUSED Error *err)
{
    const Extent *extent = result;
    if (extent)
        render_point(render->out, "location",
                     (GeoPoint){(double)extent->sum.lat * GEO_LAT_STEP / (double)extent->count,
                                (double)extent->sum.lon * GEO_LON_STEP / (double)extent->count});
    json_put_int(render->out, "count", extent ? extent->count : 0);
    return true;
}

#define EXTENT_STAGES                                                                         \
    .family = AGG_METRIC, .values = VALUES_POINTS, .collector_size = sizeof(ExtentCollector), \
    .collect = extent_collect, .finish = extent_finish, .merge = extent_merge,                \
    .transfer = extent_transfer

const AggType geo_bounds_agg_type = {.name = "geo_bounds",
                                     .variant = BOUNDS,
                                     .agg_size = sizeof(ExtentAgg),
                                     .parse = bounds_parse,
                                     .render = bounds_render,
                                     EXTENT_STAGES};
const AggType geo_centroid_agg_type = {
    .name = "geo_centroid", .variant = CENTROID, .render = centroid_render, EXTENT_STAGES};
