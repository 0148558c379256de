/* `geo_distance` and `geo_bounding_box`: points in a circle or a box, at a constant score. */
#include "query/field/values.h"
#include "query/match/geo_area.h"
#include "query/types/options.h"

typedef struct GeoQuery {
    Query base;
    Str field;
    const Json *shape;
    bool ignore_unmapped, coerce;
    double meters;
    GeoArea area;
} GeoQuery;

typedef struct AreaWeight {
    Weight base;
    Str field;
    const GeoArea *area;
} AreaWeight;

static bool option_validation(OptionInput in, Error *err)
{
    return geo_read_validation(in.value, in.target, err);
}

static bool option_distance(OptionInput in, Error *err)
{
    double *meters = in.target;
    return geo_parse_distance(in.value->text, 1, meters, err) &&
           (*meters > 0 ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "distance must be greater than zero"));
}

/* A query always measures along the arc, as Elasticsearch's does. */
static bool option_distance_type(OptionInput in, Error *err)
{
    bool plane;
    return geo_read_distance_type(in.value, &plane, err);
}

/* The one member that is no option names the field. The others are read as a body of their own. */
static bool read_members(QueryParser *parser, const Json *body, const QueryOption *options,
                         GeoQuery *geo, Error *err)
{
    const char *name = geo->base.type->name;
    Json *rest = arena_array(parser->arena, Json, body->len + 1);
    rest[0] = (Json){.type = JSON_OBJECT, .span = 1, .key = body->key};
    JSON_FOR_EACH(member, body) {
        bool is_option = json_key_is(member, "boost") || json_key_is(member, "_name");
        for (const QueryOption *option = options; option->name; option++)
            is_option |= json_key_is(member, option->name);
        if (is_option && !json_is_container(member)) {
            rest[rest->span++] = *member;
            rest->len++;
        } else if (geo->shape) {
            return error_set(err, ERR_PARSING,
                             "[%s] query doesn't support multiple fields, found [%.*s] and [%.*s]",
                             name, STR_ARG(geo->field), STR_ARG(member->key));
        } else {
            geo->shape = member;
            geo->field = member->key;
        }
    }
    return options_read(parser, rest, options, &geo->base, err) &&
           (geo->shape || error_set(err, ERR_PARSING, "[%s] query requires a field", name));
}

#define GEO_OPTIONS                                                    \
    OPTION("ignore_unmapped", option_bool, GeoQuery, ignore_unmapped), \
        OPTION("validation_method", option_validation, GeoQuery, coerce)

static bool parse_distance(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("distance", option_distance, GeoQuery, meters),
        CHECKED_OPTION("distance_type", option_distance_type),
        GEO_OPTIONS,
        {0},
    };
    GeoQuery *geo = (GeoQuery *)query;
    GeoPoint centre;
    if (!read_members(parser, body, options, geo, err) ||
        !geo_parse_point(geo->shape, &centre, err) || !geo_validate(&centre, geo->coerce, err))
        return false;
    geo->area = geo_area_of_circle(geo_decode(geo_encode(centre)), geo->meters);
    return true;
}

/* In the order of WKT's BBOX. */
typedef enum Edge { LEFT, RIGHT, TOP, BOTTOM, EDGE_COUNT } Edge;

/* A geohash stands for the corner of its cell that is asked for. */
static bool read_corner(const Json *value, Edge across, Edge up, double *edges, Error *err)
{
    GeoPoint low, high;
    if (!geo_parse_point(value, &low, err))
        return false;
    Error no_geohash;
    if (value->type != JSON_STRING || str_find(value->text, ',') != STR_NOT_FOUND ||
        !geo_parse_geohash(value->text, &low, &high, &no_geohash))
        high = low;
    edges[across] = across == LEFT ? low.lon : high.lon;
    edges[up] = up == BOTTOM ? low.lat : high.lat;
    return true;
}

static bool read_box_member(const Json *member, double *edges, Error *err)
{
    static const char *const sides[] = {"left", "right", "top", "bottom"};
    static const char *const corners[] = {"top_left", "top_right", "bottom_left", "bottom_right"};
    for (size_t i = 0; i < EDGE_COUNT; i++) {
        if (json_key_is(member, sides[i]))
            return json_read_double(member, &edges[i], err);
        if (json_key_is(member, corners[i]))
            return read_corner(member, i % 2 ? RIGHT : LEFT, i / 2 ? BOTTOM : TOP, edges, err);
    }
    if (!json_key_is(member, "wkt"))
        return error_set(err, ERR_PARSE, "failed to parse bounding box. unexpected field [%.*s]",
                         STR_ARG(member->key));
    return geo_parse_wkt(member->text, "BBOX", ',', edges, EDGE_COUNT) == EDGE_COUNT ||
           error_set(err, ERR_PARSE,
                     "failed to parse WKT bounding box. expected BBOX (left, right, top, bottom)");
}

static bool parse_box(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {GEO_OPTIONS, {0}};
    GeoQuery *geo = (GeoQuery *)query;
    if (!read_members(parser, body, options, geo, err) ||
        !json_expect(geo->shape, JSON_OBJECT, err))
        return false;
    double edges[EDGE_COUNT] = {NAN, NAN, NAN, NAN};
    JSON_FOR_EACH(member, geo->shape)
        if (!read_box_member(member, edges, err))
            return false;
    if (!isfinite(edges[LEFT] + edges[RIGHT] + edges[TOP] + edges[BOTTOM]))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a bounding box needs four finite edges");
    GeoPoint low = {edges[BOTTOM], edges[LEFT]}, high = {edges[TOP], edges[RIGHT]};
    if (high.lat < low.lat)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "top is below bottom corner: %g vs. %g",
                         high.lat, low.lat);
    if (geo->coerce) {
        low.lat = fmax(-90, fmin(low.lat, 90));
        high.lat = fmax(-90, fmin(high.lat, 90));
        if (high.lon - low.lon >= 360) {
            low.lon = -180;
            high.lon = 180;
        }
    }
    if (!geo_validate(&low, geo->coerce, err) || !geo_validate(&high, geo->coerce, err))
        return false;
    geo->area = geo_area_of_box(low, high);
    return true;
}

static Matcher *area_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                          UNUSED Error *err)
{
    const AreaWeight *points = (const AreaWeight *)weight;
    const SegmentField *field = segment_field(workspace->segment->segment, points->field);
    return field ? matcher_of_area(workspace, field->column, points->area)
                 : matcher_none(workspace);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    static const WeightType type = {.open = area_open};
    const GeoQuery *geo = (const GeoQuery *)query;
    const Field *field;
    if (!bind_field(binding, geo->field, &field, err) || !binding_add_clauses(binding, 1, err))
        return NULL;
    if (!field && geo->ignore_unmapped)
        return weight_none(binding);
    if (!field || field->format.kind != VALUE_GEO_POINT) {
        if (field)
            error_set(err, ERR_QUERY_SHARD,
                      "Field [%.*s] is of unsupported type [%s] for [%s] query",
                      STR_ARG(geo->field), field_type_name(field), query->type->name);
        else
            error_set(err, ERR_QUERY_SHARD, "failed to find geo field [%.*s]", STR_ARG(geo->field));
        return NULL;
    }
    AreaWeight *points = weight_create(binding, &type, sizeof *points);
    points->field = field->schema.name;
    points->area = &geo->area;
    return &points->base;
}

const QueryType geo_distance_query_type = {
    .name = "geo_distance", .size = sizeof(GeoQuery), .parse = parse_distance, .bind = bind};
const QueryType geo_bounding_box_query_type = {
    .name = "geo_bounding_box", .size = sizeof(GeoQuery), .parse = parse_box, .bind = bind};
