#include "collect/geo_distance.h"
#include "base/compare.h"
#include "query/match/geo_area.h"
#include <stdlib.h>

enum { ORIGINS_MAX = 100 };

struct GeoSort {
    VEC(GeoPoint) origins;
    double unit_meters;
    bool plane, ignore_unmapped, coerce;
};

static bool read_origins(Arena *arena, const Json *value, GeoSort *geo, Error *err)
{
    bool is_list = value->type == JSON_ARRAY && !geo_is_one_point(value);
    if (is_list && value->len > ORIGINS_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[_geo_distance] may have at most [%d] points",
                         ORIGINS_MAX);
    for (const Json *point = value + is_list; point < value + value->span; point += point->span) {
        GeoPoint origin;
        if (!geo_parse_point(point, &origin, err))
            return false;
        vec_push(arena, &geo->origins, origin);
    }
    return true;
}

static bool read_member(Arena *arena, const Json *member, SortKey *key, GeoSort *geo, Error *err)
{
    if (json_key_is(member, "unit"))
        return geo_parse_unit(member->text, &geo->unit_meters, err);
    if (json_key_is(member, "distance_type"))
        return geo_read_distance_type(member, &geo->plane, err);
    if (json_key_is(member, "validation_method"))
        return geo_read_validation(member, &geo->coerce, err);
    if (json_key_is(member, "ignore_unmapped"))
        return json_read_bool(member, &geo->ignore_unmapped, err);
    if (key->field.len)
        return error_set(err, ERR_PARSING,
                         "Trying to reset fieldName to [%.*s], already set to [%.*s].",
                         STR_ARG(member->key), STR_ARG(key->field));
    key->field = member->key;
    return read_origins(arena, member, geo, err);
}

bool geo_sort_parse(Arena *arena, const Json *options, SortKey *key, Error *err)
{
    GeoSort *geo = arena_new(arena, GeoSort);
    geo->unit_meters = 1;
    key->geo = geo;
    key->field = STR_NONE;
    if (options && options->type == JSON_OBJECT)
        JSON_FOR_EACH(member, options)
            if (!json_key_is(member, "order") && !json_key_is(member, "mode") &&
                !json_key_is(member, "nested") && !read_member(arena, member, key, geo, err))
                return false;
    VEC_FOR_EACH(origin, &geo->origins)
        if (!geo_validate(origin, geo->coerce, err))
            return false;
    return geo->origins.len ||
           error_set(err, ERR_PARSING, "[_geo_distance] needs a field and at least one point");
}

bool geo_sort_bind(BoundKey *key, const ShardContext *shard, Error *err)
{
    const SortKey *spec = key->spec;
    key->field = mapping_field(shard->mapping, spec->field);
    key->format = value_format_of(VALUE_DOUBLE);
    key->missing = (SortValue){.type = SORT_REAL, .key = key_from_double(INFINITY)};
    if (spec->mode == MODE_SUM)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "sort_mode [sum] isn't supported for sorting by geo distance");
    if (!key->field)
        return spec->geo->ignore_unmapped ||
               error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "failed to find mapper for [%.*s] for geo distance based sort",
                         STR_ARG(spec->field));
    if (key->field->format.kind != VALUE_GEO_POINT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Unable to apply geo distance sort to field [%.*s] of type [%s]",
                         STR_ARG(spec->field), field_type_name(key->field));
    return field_check_columnar(key->field, err) &&
           nested_sort_bind(spec->nested, key->field, shard, &key->nested, err);
}

/* Elasticsearch ranks the nearest to one point, in meters, by the arc whatever was asked. */
static bool measures_on_plane(const SortKey *key)
{
    const GeoSort *geo = key->geo;
    return geo->plane && (key->descending || key->mode != MODE_MIN || geo->unit_meters != 1 ||
                          geo->origins.len > 1 || key->nested);
}

int64_t geo_sort_key(const SortKey *key, const int64_t *points, uint32_t count, Arena *arena)
{
    const GeoSort *geo = key->geo;
    size_t total = count * geo->origins.len, done = 0;
    Arena *scratch = key->mode == MODE_MEDIAN && total > 2 ? arena_create_child(arena) : NULL;
    double *all = scratch ? arena_array(scratch, double, total) : NULL;
    bool plane = measures_on_plane(key);
    double least = INFINITY, most = 0, sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        VEC_FOR_EACH(origin, &geo->origins) {
            double meters =
                (plane ? geo_plane_distance : geo_arc_distance)(*origin, geo_decode(points[i]));
            double distance = meters / geo->unit_meters;
            least = MIN(least, distance);
            most = MAX(most, distance);
            sum += distance;
            if (all)
                all[done++] = distance;
        }
    }
    double chosen = key->mode == MODE_MIN   ? least
                    : key->mode == MODE_MAX ? most
                                            : sum / (double)total;
    if (all) {
        qsort(all, total, sizeof *all, compare_double);
        chosen = (all[(total - 1) / 2] + all[total / 2]) / 2;
        arena_free(scratch);
    }
    return key_from_double(chosen);
}

void geo_sort_narrow(const SortKey *key, int64_t most, ColumnReader *reader, uint32_t window,
                     WindowBits *docs)
{
    const GeoSort *geo = key->geo;
    if (measures_on_plane(key) || geo->origins.len > 1 || most < 0 ||
        most >= key_from_double(INFINITY))
        return;
    /* Under any mode, some point is at most that far. The margin covers the formulas' rounding. */
    double meters = key_to_double(most) * geo->unit_meters * (1 + 1e-7) + 1;
    GeoArea area = geo_area_of_circle(geo->origins.items[0], meters);
    geo_area_keep(&area, reader, window, docs);
}
