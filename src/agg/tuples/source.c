#include "agg/tuples/source.h"
#include "agg/geo/cells.h"
#include "agg/values/rounding_options.h"
#include "base/compare.h"
#include <math.h>

#define CELL_NULL ((Cell)1 << 72)

typedef enum SourceKind {
    SOURCE_TERMS,
    SOURCE_HISTOGRAM,
    SOURCE_DATE_HISTOGRAM,
    SOURCE_GEOTILE,
} SourceKind;

enum { DEFAULT_ZOOM = 7 };

typedef struct SourceAgg {
    TuplePart base;
    bool has_null_bucket, nulls_first;
    double interval;
    Rounding rounding;
    GeoGrid grid;
    const Json *after;
} SourceAgg;

typedef struct BoundSource {
    BoundAgg base;
    TupleValue after;
} BoundSource;

typedef struct SourceCollector {
    Collector base;
    Rounding rounding;
    KeyRange rounded; /* The instants of the latest date bucket. */
    VEC(int64_t) tiles;
    VEC(Cell) converted;
    VEC(Cell) cells;
    VEC(uint32_t) starts;
} SourceCollector;

static SourceKind kind_of(const Agg *source)
{
    return (SourceKind)source->type->variant;
}

static bool is_own_option(SourceKind kind, const Json *member)
{
    if (kind == SOURCE_HISTOGRAM)
        return json_key_is(member, "interval");
    if (kind == SOURCE_GEOTILE)
        return json_key_is(member, "precision") || json_key_is(member, "bounds");
    return kind == SOURCE_DATE_HISTOGRAM && rounding_takes_option(member);
}

static bool parse_grid(GeoGrid *grid, const Json *body, Error *err)
{
    const Json *precision = json_get(body, "precision");
    *grid = (GeoGrid){GRID_TILES, DEFAULT_ZOOM};
    if (json_get(body, "bounds"))
        return agg_option_unsupported("composite", "[bounds] in a [geotile_grid] source", err);
    return !precision || geo_grid_read_precision(grid, precision, err);
}

static bool parse_own_options(SourceAgg *source, Arena *arena, const Json *body, Error *err)
{
    Agg *base = &source->base.base;
    if (kind_of(base) == SOURCE_DATE_HISTOGRAM)
        return rounding_parse(&source->rounding, &base->values.time_zone, body, arena, err);
    if (kind_of(base) == SOURCE_GEOTILE)
        return parse_grid(&source->grid, body, err);
    if (kind_of(base) != SOURCE_HISTOGRAM)
        return true;
    const Json *interval = json_get(body, "interval");
    if (interval && !json_read_double(interval, &source->interval, err))
        return false;
    return (source->interval > 0 && isfinite(source->interval)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[interval] must be greater than 0 for [histogram] source");
}

static bool source_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    enum { NULLS_DEFAULT, NULLS_FIRST };
    static const char *const orders[] = {"asc", "desc", NULL};
    static const char *const null_orders[] = {"default", "first", "last", NULL};
    SourceAgg *source = (SourceAgg *)base;
    int order = 0, null_order = NULLS_DEFAULT;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "order"))
            ok = json_read_choice(member, orders, &order, err);
        else if (json_key_is(member, "missing_order"))
            ok = json_read_choice(member, null_orders, &null_order, err);
        else if (json_key_is(member, "missing_bucket"))
            ok = json_read_bool(member, &source->has_null_bucket, err);
        else if (json_key_is(member, "missing"))
            ok = agg_option_unknown(base->type->name, member, err);
        else
            ok = is_own_option(kind_of(base), member) || agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    if (null_order != NULLS_DEFAULT && !source->has_null_bucket)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "missingOrder can only be set if missingBucket is true");
    source->base.descends = order == 1;
    source->nulls_first = null_order == NULLS_DEFAULT ? order == 0 : null_order == NULLS_FIRST;
    return parse_own_options(source, arena, body, err);
}

static TupleTag tag_of(const BoundAgg *source)
{
    return kind_of(source->agg) == SOURCE_HISTOGRAM ? TUPLE_REAL
                                                    : tuple_tag_of(source->source.format.kind);
}

static bool read_after(const BoundAgg *bound, const Json *json, TupleValue *value, Error *err)
{
    const SourceAgg *source = (const SourceAgg *)bound->agg;
    const ShardContext *shard = bound->plan->shard;
    const ValueFormat *format = &bound->source.format;
    *value = (TupleValue){.tag = tag_of(bound)};
    if (json->type == JSON_NULL && source->has_null_bucket) {
        value->tag = source->nulls_first ? TUPLE_NULL_FIRST : TUPLE_NULL_LAST;
        return true;
    }
    if (json->type == JSON_NULL || json_is_container(json))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Invalid value for [after.%.*s], expected comparable, got [%s]",
                         STR_ARG(json->key),
                         json->type == JSON_NULL ? "null" : json_token_name(json));
    if (kind_of(bound->agg) == SOURCE_GEOTILE)
        return geo_grid_parse_tile(source->grid, json->text, &value->key, err);
    if (value->tag == TUPLE_TERM)
        return value_parse_term(format, json, shard->arena, &value->term, err);
    if (value->tag == TUPLE_LONG && json->type == JSON_INT && format->kind != VALUE_UNSIGNED &&
        format->kind != VALUE_BOOLEAN && bound->agg->values.format.len == 0) {
        value->key = json->integer;
        return true;
    }
    bool is_fraction = format->kind == VALUE_LONG && json->type == JSON_REAL;
    if (value->tag == TUPLE_LONG && !is_fraction)
        return value_parse_key(format, json, shard->now_millis, &value->key, err);
    double number;
    if (json->type == JSON_STRING
            ? !value_parse_double(format, json, shard->now_millis, &number, err)
            : !json_read_double(json, &number, err))
        return false;
    /* The fraction is a key from an index that maps the field as real. */
    *value = (TupleValue){.tag = TUPLE_REAL, .key = key_from_double(number)};
    return true;
}

static bool source_bind(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    const Agg *source = bound->agg;
    const Json *after = ((const SourceAgg *)source)->after;
    if (after && !read_after(bound, after, &((BoundSource *)bound)->after, err))
        return false;
    /* Dates are numbers unless a format is asked for. */
    if (value_kind_is_date(bound->source.format.kind) && source->values.format.len == 0 &&
        kind_of(source) != SOURCE_HISTOGRAM)
        bound->shape.format = value_format_of(VALUE_LONG);
    if (kind_of(source) != SOURCE_DATE_HISTOGRAM)
        return true;
    KeyRange dates = values_view_bounds(&bound->source, shard->view);
    return dates.min > dates.max || (rounding_check_millis(dates.min, source->values.field, err) &&
                                     rounding_check_millis(dates.max, source->values.field, err));
}

static bool source_enter(Collector *base, UNUSED Error *err)
{
    SourceCollector *collector = (SourceCollector *)base;
    collector->rounding = ((const SourceAgg *)base->agg)->rounding;
    collector->rounded = KEY_RANGE_NONE;
    return true;
}

#define SOURCE_TYPE(type_name, kind, use)                                                      \
    {                                                                                          \
        .name = (type_name), .variant = (kind), .values = (use),                               \
        .keys_are_values = (kind) == SOURCE_TERMS, .agg_size = sizeof(SourceAgg),              \
        .collector_size = sizeof(SourceCollector), .parse = source_parse, .bind = source_bind, \
        .bound_size = sizeof(BoundSource), .enter = source_enter                               \
    }

static const AggType source_types[] = {
    SOURCE_TYPE("terms", SOURCE_TERMS, VALUES_ANY),
    SOURCE_TYPE("histogram", SOURCE_HISTOGRAM, VALUES_NUMBERS),
    SOURCE_TYPE("date_histogram", SOURCE_DATE_HISTOGRAM, VALUES_WHOLE_DATES),
    SOURCE_TYPE("geotile_grid", SOURCE_GEOTILE, VALUES_POINTS),
};

static bool has_one_member(const Json *json)
{
    return json->type == JSON_OBJECT && json->len == 1;
}

bool source_add(Agg *composite, const Json *json, Arena *arena, Error *err)
{
    if (!has_one_member(json) || !has_one_member(json + 1))
        return error_set(err, ERR_PARSING,
                         "Each of [sources] must be an object with one name, which holds one type");
    const Json *named = json + 1, *body = json + 2;
    VEC_FOR_EACH(other, &composite->parts) {
        if (str_equals((*other)->name, named->key))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Composite source names must be unique, found duplicates: [%.*s]",
                             STR_ARG(named->key));
    }
    for (size_t i = 0; i < COUNT_OF(source_types); i++) {
        if (str_is(body->key, source_types[i].name))
            return agg_add_part(composite, &source_types[i], named->key, body, arena, err);
    }
    return error_set(err, ERR_PARSING, "invalid source type: %.*s", STR_ARG(body->key));
}

void source_set_after(Agg *source, const Json *json)
{
    ((SourceAgg *)source)->after = json;
}

TupleValue source_after(const BoundAgg *source)
{
    return ((const BoundSource *)source)->after;
}

void source_render(const Agg *source, TupleValue value, AggRender *render)
{
    if (kind_of(source) != SOURCE_GEOTILE || tuple_value_is_null(value)) {
        tuple_value_render(value, &render->shapes[source->id].format, render, NULL);
        return;
    }
    render->text.len = 0;
    geo_grid_print(((const SourceAgg *)source)->grid, value.key, &render->text);
    json_string(render->out, buf_str(&render->text));
}

static const SourceAgg *source_of(const Collector *collector)
{
    return (const SourceAgg *)collector->agg;
}

static Cell null_cell(const SourceAgg *source)
{
    return source->nulls_first ? -CELL_NULL : CELL_NULL;
}

/* Values have odd cells. The even one before is for what lies between two of them. */
static Cell cell_at(const SourceAgg *source, int64_t key, bool is_exact)
{
    Cell cell = (Cell)key * 2 + is_exact;
    return source->base.descends ? -cell : cell;
}

static Cell cell_of_term(Collector *collector, Str term)
{
    ValuesTerms *terms = &collector->values.terms;
    uint32_t low = 0, high = terms->count;
    if (values_terms_find(terms, term, &low))
        return cell_at(source_of(collector), low, true);
    for (low = 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (str_compare(values_terms_get(terms, middle), term) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return cell_at(source_of(collector), low, false);
}

Cell source_cell_of(Collector *collector, TupleValue value)
{
    const SourceAgg *source = source_of(collector);
    if (tuple_value_is_null(value))
        return null_cell(source);
    if (value.tag == TUPLE_TERM)
        return cell_of_term(collector, value.term);
    if (value.tag == tag_of(collector->bound))
        return cell_at(source, value.key, true);
    double number = key_to_double(value.key), above = ceil(number);
    return cell_at(source, values_convert_key(KEYS_REAL_TO_LONG, key_from_double(above)),
                   above == number);
}

TupleValue source_value_of(Collector *collector, Cell cell)
{
    const SourceAgg *source = source_of(collector);
    if (cell == null_cell(source))
        return (TupleValue){.tag = source->nulls_first ? TUPLE_NULL_FIRST : TUPLE_NULL_LAST};
    TupleValue value = {.tag = tag_of(collector->bound),
                        .key = (int64_t)((source->base.descends ? -cell : cell) >> 1)};
    if (value.tag == TUPLE_TERM)
        value.term = values_terms_get(&collector->values.terms, (uint32_t)value.key);
    return value;
}

/* The key of a value's bucket. It keeps the order. */
static inline int64_t bucket_key(SourceCollector *collector, SourceKind kind, int64_t key)
{
    if (kind == SOURCE_HISTOGRAM) {
        double interval = source_of(&collector->base)->interval;
        double value = values_key_to_double(&collector->base.bound->source, key);
        return key_from_double(floor(value / interval) * interval + 0.0);
    }
    if (kind != SOURCE_DATE_HISTOGRAM)
        return key;
    if (key < collector->rounded.min || key > collector->rounded.max) {
        int64_t start = rounding_floor(&collector->rounding, key);
        collector->rounded = (KeyRange){start, rounding_next(&collector->rounding, start) - 1};
    }
    return collector->rounded.min;
}

CellRange source_window(Collector *base, uint32_t window)
{
    const SourceAgg *source = source_of(base);
    CellRange range = {CELL_LIMIT, -CELL_LIMIT};
    WindowValues values;
    bool has_values = values_window(&base->values, window, &values);
    if (has_values && (values.is_rough || kind_of(base->agg) == SOURCE_GEOTILE))
        return (CellRange){-CELL_NULL, CELL_NULL};
    if (has_values) {
        SourceCollector *collector = (SourceCollector *)base;
        SourceKind kind = kind_of(base->agg);
        Cell a = cell_at(source, bucket_key(collector, kind, values.bounds.min), true);
        Cell b = cell_at(source, bucket_key(collector, kind, values.bounds.max), true);
        range = (CellRange){MIN(a, b), MAX(a, b)};
    }
    if (source->has_null_bucket && !(has_values && values.all_have))
        range = (CellRange){MIN(range.min, null_cell(source)), MAX(range.max, null_cell(source))};
    return range;
}

static bool arrange_rows(SourceCollector *collector, uint32_t row_count, ColumnValues values,
                         RowCells *rows, Error *err)
{
    const SourceAgg *source = source_of(&collector->base);
    Arena *arena = collector->base.arena;
    if (!agg_reserve(arena, &collector->cells, (size_t)values.count + row_count, err) ||
        !agg_reserve(arena, &collector->starts, row_count + 1, err))
        return false;
    Cell *cells = collector->cells.items;
    uint32_t *starts = collector->starts.items, len = 0;
    bool one_each = true;
    for (uint32_t row = 0, end = 0; row < row_count; row++) {
        uint32_t from = end;
        while (end < values.count && values.rows[end] == row)
            end++;
        starts[row] = len;
        for (uint32_t i = from; i < end; i++) {
            cells[len] = collector->converted.items[source->base.descends ? from + end - 1 - i : i];
            len += i == from || cells[len] != cells[len - 1];
        }
        if (from == end && source->has_null_bucket)
            cells[len++] = null_cell(source);
        one_each &= len == row + 1;
    }
    starts[row_count] = len;
    *rows = (RowCells){cells, one_each ? NULL : starts};
    return true;
}

static bool find_tiles(SourceCollector *collector, ColumnValues *points, Error *err)
{
    if (!agg_reserve(collector->base.arena, &collector->tiles, points->count, err))
        return false;
    int64_t *tiles = collector->tiles.items;
    geo_grid_cells(source_of(&collector->base)->grid, points->keys, points->count, tiles);
    values_sort_rows(points->rows, points->count, tiles, sizeof *tiles, compare_i64);
    points->keys = tiles;
    return true;
}

bool source_read_cells(Collector *base, const DocBatch *docs, RowCells *rows, Error *err)
{
    SourceCollector *collector = (SourceCollector *)base;
    const SourceAgg source = *source_of(base);
    SourceKind kind = kind_of(base->agg);
    bool has_terms = values_have_terms(&base->bound->source);
    ColumnValues values;
    if (!(has_terms ? values_read_ordinals : values_read_keys)(&base->values, docs, &values, err) ||
        (kind == SOURCE_GEOTILE && !find_tiles(collector, &values, err)) ||
        !agg_reserve(base->arena, &collector->converted, values.count, err))
        return false;
    Cell *cells = collector->converted.items;
    for (uint32_t i = 0; has_terms && i < values.count; i++)
        cells[i] = cell_at(&source, values.ordinals[i], true);
    for (uint32_t i = 0; !has_terms && i < values.count; i++)
        cells[i] = cell_at(&source, bucket_key(collector, kind, values.keys[i]), true);
    *rows = (RowCells){cells, NULL};
    return (!values.rows && values.count == docs->count) ||
           arrange_rows(collector, docs->count, values, rows, err);
}
