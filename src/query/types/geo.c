/* `geo_distance` and `geo_bounding_box`: points in a circle or a box, at a constant score. */
#include "mapping/geo/box.h"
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

static bool parse_box(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {GEO_OPTIONS, {0}};
    GeoQuery *geo = (GeoQuery *)query;
    GeoPoint low, high;
    if (!read_members(parser, body, options, geo, err) ||
        !geo_parse_box(geo->shape, geo->coerce, &low, &high, err))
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
