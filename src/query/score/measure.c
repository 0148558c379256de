#include "query/score/measure.h"
#include "codec/date/calendar.h"
#include "mapping/values/feature.h"

#define METERS_PER_DEGREE (EARTH_RADIUS_METERS * RADIANS_PER_DEGREE)
/* More than rounding can take off the distance between two latitudes, in meters. */
#define GEO_SLACK 1.0

Measure measure_of_field(MeasureKind kind, const Field *field)
{
    bool nanos = field && field->format.kind == VALUE_DATE_NANOS;
    return (Measure){.kind = kind,
                     .field = field ? field->schema.name : STR_NONE,
                     .zero_key = field && field->format.kind == VALUE_UNSIGNED ? INT64_MIN : 0,
                     .keys_per_unit = nanos ? 1000000 : 1};
}

bool measure_read_point(Measure *measure, const Json *point, Error *err)
{
    return geo_parse_point(point, &measure->point, err) &&
           (geo_is_valid(measure->point) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[origin] is no point on the earth"));
}

MeasureRun measure_open(const Measure *measure, Workspace *workspace)
{
    const SegmentField *field = segment_field(workspace->segment->segment, measure->field);
    MeasureRun run = {.measure = measure, .workspace = workspace};
    if (field && field->column->doc_count > 0)
        run.column = field->column;
    return run;
}

static inline double distance_of(const Measure *measure, double value)
{
    return MAX(fabs(value - measure->origin) - measure->offset, 0.0);
}

static inline double number_of(const MeasureRun *run, int64_t key)
{
    if (run->column->kind != COLUMN_LONG)
        return key_to_double(key);
    const Measure *measure = run->measure;
    if (measure->zero_key)
        return (double)((__int128)key - measure->zero_key);
    int64_t units = measure->keys_per_unit == 1 ? key : key / measure->keys_per_unit;
    return (double)units;
}

static inline double measure_of_key(const MeasureRun *run, int64_t key)
{
    const Measure *measure = run->measure;
    switch (measure->kind) {
    case MEASURE_VALUE:
        return number_of(run, key) * measure->factor;
    case MEASURE_DISTANCE:
        return distance_of(measure, number_of(run, key));
    case MEASURE_GEO_DISTANCE:
        return MAX(geo_arc_distance(measure->point, geo_decode(key)) - measure->offset, 0.0);
    default:
        return feature_value(key);
    }
}

SIMD_CLONES static void measure_numbers(Measure measure, const double *values, size_t count,
                                        double *restrict out)
{
    if (measure.kind == MEASURE_VALUE)
        for (size_t i = 0; i < count; i++)
            out[i] = values[i] * measure.factor;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = distance_of(&measure, values[i]);
}

/* Of one document's keys. */
static double measure_of_keys(const MeasureRun *run, const int64_t *keys, uint32_t count)
{
    MeasureMode mode = run->measure->mode;
    double result = measure_of_key(run, keys[0]);
    for (uint32_t i = 1; i < count && run->measure->kind != MEASURE_VALUE; i++) {
        double next = measure_of_key(run, keys[i]);
        if (mode == MEASURE_AVG || mode == MEASURE_SUM)
            result += next;
        else if (mode == MEASURE_MIN ? next < result : next > result)
            result = next;
    }
    return mode == MEASURE_AVG ? result / count : result;
}

static bool is_plain_number(const MeasureRun *run)
{
    const Measure *measure = run->measure;
    return measure->kind <= MEASURE_DISTANCE && measure->zero_key == 0 &&
           measure->keys_per_unit == 1 && run->column->single;
}

void measure_read(const MeasureRun *run, const DocBatch *batch, double *out)
{
    bool plain = run->column && is_plain_number(run);
    ColumnValues values = {0};
    if (run->column)
        values = (plain ? column_read_doubles
                        : column_read_keys)(workspace_reader(run->workspace, run->column), batch);
    if (plain && !values.rows && values.count == batch->count) {
        measure_numbers(*run->measure, values.doubles, values.count, out);
        return;
    }
    if (run->measure->kind == MEASURE_GEO_DISTANCE && !values.rows &&
        values.count == batch->count) {
        geo_arc_distances(run->measure->point, values.keys, values.count, out);
        for (uint32_t i = 0; i < values.count; i++)
            out[i] = MAX(out[i] - run->measure->offset, 0.0);
        return;
    }
    for (uint32_t i = 0; i < batch->count; i++)
        out[i] = run->measure->missing;
    for (uint32_t i = 0, end; i < values.count; i = end) {
        uint32_t row = values.rows ? values.rows[i] : i;
        for (end = i + 1; values.rows && end < values.count && values.rows[end] == row;)
            end++;
        if (!plain)
            out[row] = measure_of_keys(run, values.keys + i, end - i);
        else if (run->measure->kind == MEASURE_VALUE)
            out[row] = values.doubles[i] * run->measure->factor;
        else
            out[row] = distance_of(run->measure, values.doubles[i]);
    }
}

static MeasureSpan span_of_keys(const MeasureRun *run, KeyRange keys)
{
    const Measure *measure = run->measure;
    if (measure->kind == MEASURE_GEO_DISTANCE) {
        double degrees = MAX(geo_decode(keys.min).lat - measure->point.lat,
                             measure->point.lat - geo_decode(keys.max).lat);
        return (MeasureSpan){
            .low = MAX(degrees * METERS_PER_DEGREE - GEO_SLACK - measure->offset, 0.0),
            .high = 181 * METERS_PER_DEGREE};
    }
    double a = measure_of_key(run, keys.min), b = measure_of_key(run, keys.max);
    bool spans_origin = measure->kind == MEASURE_DISTANCE &&
                        number_of(run, keys.min) <= measure->origin &&
                        number_of(run, keys.max) >= measure->origin;
    return (MeasureSpan){.low = spans_origin ? 0 : MIN(a, b), .high = MAX(a, b)};
}

MeasureSpan measure_span(const MeasureRun *run, uint32_t window)
{
    const ViewSegment *segment = run->workspace->segment;
    BlockSummary block;
    if (!run->column || (window != NO_WINDOW && !column_summary(run->column, window, &block)))
        return (MeasureSpan){INFINITY, -INFINITY, false};
    MeasureSpan span = span_of_keys(run, window == NO_WINDOW ? run->column->bounds : block.bounds);
    span.complete = window == NO_WINDOW ? run->column->dense
                                        : block.doc_count == view_window_docs(segment, window);
    return span;
}

static KeyRange keys_of_numbers(const MeasureRun *run, double low, double high)
{
    const Measure *measure = run->measure;
    double slack = MAX(fabs(low), fabs(high)) * 1e-12 + 1e-300;
    low -= slack;
    high += slack;
    if (run->column->kind != COLUMN_LONG)
        return (KeyRange){key_from_double(low), key_from_double(high)};
    __int128 min = (__int128)MAX(floor(low), -0x1p64) * measure->keys_per_unit;
    __int128 max = (__int128)MIN(ceil(high) + 1, 0x1p64) * measure->keys_per_unit;
    return (KeyRange){saturate_int64(min + measure->zero_key),
                      saturate_int64(max + measure->zero_key)};
}

KeyRange measure_keys(const MeasureRun *run, double low, double high)
{
    const Measure *measure = run->measure;
    double reach = high + measure->offset;
    switch (measure->kind) {
    case MEASURE_VALUE:
        return measure->factor > 0
                   ? keys_of_numbers(run, low / measure->factor, high / measure->factor)
                   : KEY_RANGE_ALL;
    case MEASURE_DISTANCE:
        return keys_of_numbers(run, measure->origin - reach, measure->origin + reach);
    case MEASURE_GEO_DISTANCE:
        reach = (reach + GEO_SLACK) / METERS_PER_DEGREE;
        return (KeyRange){
            geo_key_of_steps(geo_lat_floor(MAX(measure->point.lat - reach, -90.0)), INT32_MIN),
            geo_key_of_steps(geo_lat_ceiling(MIN(measure->point.lat + reach, 90.0)), INT32_MAX)};
    default:
        return (KeyRange){feature_key((float)low), feature_key((float)high)};
    }
}
