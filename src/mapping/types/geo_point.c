/* A point is one key; see mapping/geo/point.h. */
#include "mapping/geo/geohash.h"
#include "mapping/types/type.h"
#include "json/number.h"

static bool read_point(const Field *field, const Json *value, GeoPoint *point, Error *err)
{
    if (!geo_parse_point_strictly(value, field->ignore_z_value, point, err))
        return false;
    return geo_validate(point, field->ignore_malformed, err) ||
           error_wrap(err, ERR_ILLEGAL_ARGUMENT, "%s for %.*s", err->reason, STR_ARG(field->path));
}

static bool point_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    GeoPoint point;
    return read_point(field, value, &point, err) &&
           value_sink_put(sink, field, STR_NONE, geo_encode(point), err);
}

static const Json *as_geohash(const Json *value, Arena *arena)
{
    GeoPoint point;
    Error ignored;
    if (value->type == JSON_NULL || !geo_parse_point(value, &point, &ignored) ||
        !geo_validate(&point, true, &ignored))
        return NULL;
    Json text = json_of_string(value->key, geohash_encode(arena, point, GEOHASH_MAX_LENGTH));
    text.offset = value->offset;
    return arena_copy(arena, &text, sizeof text);
}

static size_t point_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch,
                          JsonWriter *out)
{
    GeoPoint point;
    Error ignored;
    if (!read_point(fetch->field, value, &point, &ignored))
        return 0;
    if (fetch->as_wkt) {
        char lon[NUMBER_TEXT_MAX], lat[NUMBER_TEXT_MAX];
        int lon_len = (int)number_format_double(point.lon, lon);
        int lat_len = (int)number_format_double(point.lat, lat);
        json_string(out, arena_format(scratch, "POINT (%.*s %.*s)", lon_len, lon, lat_len, lat));
        return 1;
    }
    json_begin_object(out);
    json_put_text(out, "type", "Point");
    json_put_array(out, "coordinates");
    json_double(out, point.lon);
    json_double(out, point.lat);
    json_end_array(out);
    json_end_object(out);
    return 1;
}

static const Param ignore_z_value = {"ignore_z_value", PARAM_BOOL, "true", PARAM_UPDATABLE,
                                     .member = offsetof(Field, ignore_z_value)};
static const Param null_value = {"null_value", PARAM_ANY, "null", .apply = field_apply_null_value};

static const Param *const params[] = {&param_index,
                                      &param_doc_values,
                                      &param_store,
                                      &param_ignore_malformed,
                                      &ignore_z_value,
                                      &null_value,
                                      &param_meta,
                                      &param_metric,
                                      NULL};

const FieldType geo_point_field_type = {
    .name = "geo_point",
    .prototype = {.schema = {.column = COLUMN_LONG},
                  .format = {.kind = VALUE_GEO_POINT},
                  .indexed = true,
                  .doc_values = true,
                  .ignore_z_value = true},
    .params = params,
    .takes_whole = geo_is_one_point,
    .plain_values = as_geohash,
    .index = point_index,
    .fetch = point_fetch,
};
