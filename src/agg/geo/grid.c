/* `geohash_grid` and `geotile_grid`: the cells that hold most documents. Of equal ones, the later
 * cell comes first. */
#include "agg/buckets/list.h"
#include "agg/geo/cells.h"
#include "base/compare.h"
#include "mapping/geo/box.h"

enum { DEFAULT_SIZE = 10000, DEFAULT_LENGTH = 5, DEFAULT_ZOOM = 7, PAGED_CELLS_MAX = 1 << 16 };

typedef struct GridAgg {
    Agg base;
    GeoGrid grid;
    int64_t size, shard_size;
    bool is_bounded;
    GeoPoint south_west, north_east;
} GridAgg;

typedef struct GridCollector {
    BucketTable table;
    VEC(int64_t) cells;
} GridCollector;

static bool parse_option(GridAgg *agg, const Json *member, Error *err)
{
    Str name = agg->base.name;
    if (json_key_is(member, "precision"))
        return geo_grid_read_precision(&agg->grid, member, err);
    if (json_key_is(member, "size"))
        return agg_option_read_count(member, "size", 1, name, &agg->size, err);
    if (json_key_is(member, "shard_size"))
        return agg_option_read_count(member, "shardSize", 1, name, &agg->shard_size, err);
    if (!json_key_is(member, "bounds"))
        return agg_read_common_option(&agg->base, member, err);
    agg->is_bounded = true;
    return geo_parse_box(member, true, &agg->south_west, &agg->north_east, err);
}

static bool grid_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    GridAgg *agg = (GridAgg *)base;
    bool is_hash = base->type->variant == GRID_GEOHASH;
    base->drops_buckets = true;
    agg->grid = (GeoGrid){base->type->variant, is_hash ? DEFAULT_LENGTH : DEFAULT_ZOOM};
    agg->size = DEFAULT_SIZE;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, err))
            return false;
    }
    agg->size = MIN(agg->size, INT32_MAX);
    agg->shard_size =
        agg->shard_size ? MAX(agg->shard_size, agg->size) : agg->size + agg->size / 2 + 10;
    return true;
}

static KeyRange all_cells(const Collector *collector)
{
    return (KeyRange){0, geo_grid_last_cell(((const GridAgg *)collector->agg)->grid)};
}

static bool grid_enter(Collector *collector, Error *err)
{
    /* Points cluster, so most cells of a fine grid stay empty and are not worth a page. */
    KeyRange cells = all_cells(collector);
    return bucket_table_enter((BucketTable *)collector,
                              cells.max < PAGED_CELLS_MAX ? cells : KEY_RANGE_NONE, false, err);
}

static bool grid_collect(Collector *base, const AggBatch *batch, Error *err)
{
    GridCollector *collector = (GridCollector *)base;
    ColumnValues values;
    if (!values_read_keys(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->cells, values.count, err))
        return false;
    int64_t *cells = collector->cells.items;
    geo_grid_cells(((const GridAgg *)base->agg)->grid, values.keys, values.count, cells);
    values_sort_rows(values.rows, values.count, cells, sizeof *cells, compare_i64);
    values.keys = cells;
    return bucket_table_collect_keys(&collector->table, batch, values, all_cells(base), err);
}

static bool is_within_bounds(const GridAgg *agg, int64_t cell)
{
    return !agg->is_bounded ||
           geo_grid_cell_meets(agg->grid, cell,
                               (GeoPoint){agg->north_east.lat, agg->south_west.lon},
                               (GeoPoint){agg->south_west.lat, agg->north_east.lon});
}

static bool grid_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                        Error *err)
{
    const GridAgg *agg = (const GridAgg *)bound->agg;
    KeyCounts counts;
    if (!key_counts_of_slots(&counts, bound->agg, finish, slots, (size_t)agg->shard_size, err))
        return false;
    size_t filled = key_counts_above(&counts, 0), len = 0;
    int64_t *ranked = agg_raw_array(finish->arena, int64_t, 2 * filled, err);
    if (!ranked)
        return false;
    /* The count is in the high half and the index in the low one, so the best sort last. */
    for (size_t i = 0; i < counts.len; i++) {
        if (counts.counts[i] > 0 && is_within_bounds(agg, key_counts_key(&counts, i)))
            ranked[len++] = (int64_t)((uint64_t)counts.counts[i] << 32 | i);
    }
    size_t kept = MIN(len, (size_t)agg->shard_size);
    int64_t *best = ranked + len - kept;
    if (kept < len) {
        sort_keys(ranked, len, 32, ranked + len);
        for (size_t i = 0; i < kept; i++)
            best[i] &= UINT32_MAX;
        sort_keys(best, kept, 0, ranked + len);
    }
    BucketList *list =
        bucket_list_create(bound->agg, finish, kept, MIN(kept, (size_t)agg->size), err);
    for (size_t i = 0; list && i < kept; i++) {
        if (!bucket_list_add(list, bound->agg, finish, &counts, (uint32_t)best[i], err))
            return false;
    }
    *result = list;
    return list != NULL;
}

static void grid_transfer(const Agg *agg, void **result, Transfer *t)
{
    KeyRange cells = {0, geo_grid_last_cell(((const GridAgg *)agg)->grid)};
    bucket_result_transfer(agg, result, (BucketRules){.range = cells}, t);
}

static bool grid_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const GridAgg *agg = (const GridAgg *)base;
    const BucketList *list = result ? result : &(BucketList){0};
    KeyedItem *ranked = agg_raw_array(render->arena, KeyedItem, 2 * list->len, err);
    if (!ranked)
        return false;
    for (size_t i = 0; i < list->len; i++)
        ranked[i] = (KeyedItem){list->items[i].doc_count, i};
    sort_keyed_items(ranked, list->len, 0, ranked + list->len);
    bucket_list_render_begin(render->out, false);
    for (size_t i = 0; i < MIN(list->len, (size_t)agg->size); i++) {
        const Bucket *bucket = &list->items[ranked[list->len - 1 - i].item];
        render->text.len = 0;
        geo_grid_print(agg->grid, bucket->key, &render->text);
        bucket_render_open(render->out, buf_str(&render->text), false);
        if (!bucket_render_close(base, bucket, render, err))
            return false;
    }
    bucket_list_render_end(render->out, false);
    return true;
}

#define GRID_STAGES                                                                    \
    .family = AGG_MULTI_BUCKET, .values = VALUES_POINTS, .agg_size = sizeof(GridAgg),  \
    .collector_size = sizeof(GridCollector), .parse = grid_parse, .enter = grid_enter, \
    .collect = grid_collect, .finish = grid_finish, .merge = bucket_list_merge,        \
    .transfer = grid_transfer, .render = grid_render

const AggType geohash_grid_agg_type = {
    .name = "geohash_grid", .variant = GRID_GEOHASH, GRID_STAGES};
const AggType geotile_grid_agg_type = {.name = "geotile_grid", .variant = GRID_TILES, GRID_STAGES};
