/* `distance_feature`: documents with a date or a point, scored by how near it is. */
#include "base/units.h"
#include "query/field/values.h"
#include "query/score/measure.h"
#include "query/types/scoring/functions.h"
#include "query/weight/filters.h"

typedef struct DistanceFeatureQuery {
    Query base;
    Str field, pivot;
    const Json *origin;
} DistanceFeatureQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("field", option_string, DistanceFeatureQuery, field),
        REQUIRED_OPTION("origin", option_json, DistanceFeatureQuery, origin),
        REQUIRED_OPTION("pivot", option_string, DistanceFeatureQuery, pivot),
        {0},
    };
    return options_read(parser, body, options, query, err);
}

/* In the field's keys. */
static bool read_duration(Str text, bool nanos, double *duration, Error *err)
{
    bool micros = str_ends_with(text, STR("micros"));
    int64_t count;
    if (nanos && (micros || str_ends_with(text, STR("nanos"))) &&
        str_to_int64(str_slice(text, 0, text.len - strlen(micros ? "micros" : "nanos")), &count)) {
        *duration = (double)count * (micros ? 1000 : 1);
        return true;
    }
    if (!units_parse_millis(text, "distance_feature.pivot", &count, err))
        return false;
    *duration = (double)count * (nanos ? 1e6 : 1);
    return true;
}

static bool measure_time(const DistanceFeatureQuery *query, const Field *field,
                         const ShardContext *shard, Measure *measure, double *pivot, Error *err)
{
    bool nanos = field->format.kind == VALUE_DATE_NANOS;
    RangeSpec spec = {
        .upper = query->origin, .include_upper = true, .now_millis = shard->now_millis};
    KeyRange up_to_origin;
    if (!value_check_scalar(query->origin, err) ||
        !field_key_range(field, &spec, shard->arena, &up_to_origin, err))
        return false;
    measure->keys_per_unit = 1;
    /* A double does not hold nanoseconds since 1970. */
    if (nanos)
        measure->zero_key = MAX(up_to_origin.max, 0);
    else
        measure->origin = (double)up_to_origin.max;
    return read_duration(query->pivot, nanos, pivot, err);
}

static Weight *bind_nearness(const DistanceFeatureQuery *query, const Field *field, Binding binding,
                             Error *err)
{
    bool geo = field->format.kind == VALUE_GEO_POINT;
    Measure measure = measure_of_field(geo ? MEASURE_GEO_DISTANCE : MEASURE_DISTANCE, field);
    measure.missing = INFINITY;
    Curve curve = {.kind = CURVE_NEARNESS};
    bool ok;
    if (geo)
        ok = measure_read_point(&measure, query->origin, err) &&
             geo_parse_distance(query->pivot, 1, &curve.scale, err);
    else if (value_kind_is_date(field->format.kind))
        ok = field_check_columnar(field, err) &&
             measure_time(query, field, binding.shard, &measure, &curve.scale, err);
    else
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT,
                       "Illegal data type of [%s]! [distance_feature] query can only be run on a "
                       "date, date_nanos or geo_point field type!",
                       field_type_name(field));
    if (ok && !(curve.scale > 0 && isfinite(curve.scale)))
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "pivotDistance must be > 0, got %.*s",
                       STR_ARG(query->pivot));
    if (!ok)
        return NULL;
    Arena *arena = binding.shard->arena;
    Str label =
        arena_format(arena,
                     "Distance score, computed as pivot / (pivot + distance) on [%.*s] "
                     "with origin=%.*s, pivot=%.*s",
                     STR_ARG(query->field), STR_ARG(query->origin->text), STR_ARG(query->pivot));
    return weight_of_function(binding, weight_of_presence(binding_unscored(binding), field),
                              function_of_measure(arena, measure, curve, label));
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const DistanceFeatureQuery *query = (const DistanceFeatureQuery *)base;
    const Field *field;
    if (!bind_field(binding, query->field, &field, err))
        return NULL;
    if (!field)
        return weight_none(binding);
    return bind_outcome(binding, bind_nearness(query, field, binding, err), false, err);
}

const QueryType distance_feature_query_type = {"distance_feature", sizeof(DistanceFeatureQuery),
                                               parse, bind};
