/* Points, geohashes and distances as requests and documents write them. */
#include "mapping/geo/point.h"
#include "json/number.h"

enum { GEOHASH_MAX_LEN = 12, COORDINATES_MAX = 3 };

/* As written: longitude, latitude and perhaps a height. */
typedef struct Coordinates {
    double items[COORDINATES_MAX];
    size_t len;
} Coordinates;

static bool is_number(const Json *value)
{
    return value->type == JSON_INT || value->type == JSON_REAL;
}

bool geo_is_one_point(const Json *container)
{
    return container->type == JSON_OBJECT || (container->len && is_number(container + 1));
}

bool geo_parse_geohash(Str text, GeoPoint *south_west, GeoPoint *north_east, Error *err)
{
    static const Str digits = STR_INIT("0123456789bcdefghjkmnpqrstuvwxyz");
    if (text.len == 0)
        return error_set(err, ERR_PARSE, "empty geohash");
    double low[2] = {-180, -90}, size[2] = {360, 180};
    size_t axis = 0;
    for (size_t i = 0; i < MIN(text.len, (size_t)GEOHASH_MAX_LEN); i++) {
        size_t digit = str_find(digits, text.ptr[i]);
        if (digit == STR_NOT_FOUND)
            return error_set(err, ERR_PARSE, "unsupported symbol in geohash [%.*s]", STR_ARG(text));
        for (size_t bit = 16; bit; bit /= 2, axis ^= 1) {
            size[axis] /= 2;
            low[axis] += digit & bit ? size[axis] : 0;
        }
    }
    *south_west = (GeoPoint){low[1], low[0]};
    *north_east = (GeoPoint){low[1] + size[1], low[0] + size[0]};
    return true;
}

static bool read_number(Str text, double *number)
{
    text = str_trim(text);
    return number_parse_double(str_skip(text, str_starts_with(text, STR("+"))), number);
}

static size_t read_numbers(Str text, char separator, double *numbers, size_t capacity)
{
    size_t count = 0;
    for (Str piece; str_split_next(&text, separator, &piece);) {
        if (separator == ' ' && str_trim(piece).len == 0)
            continue;
        if (count == capacity || !read_number(piece, &numbers[count++]))
            return 0;
    }
    return count;
}

size_t geo_parse_wkt(Str text, const char *keyword, char separator, double *numbers,
                     size_t capacity)
{
    text = str_trim(text);
    size_t open = str_find(text, '(');
    if (open == STR_NOT_FOUND || !str_ends_with(text, STR(")")) ||
        !str_equals_ignoring_case(str_trim(str_slice(text, 0, open)), str_from(keyword)))
        return 0;
    return read_numbers(str_slice(text, open + 1, text.len - 1), separator, numbers, capacity);
}

static bool read_geohash(Str text, Coordinates *out, Error *err)
{
    GeoPoint corner = {0}, opposite;
    bool ok = geo_parse_geohash(text, &corner, &opposite, err);
    *out = (Coordinates){{corner.lon, corner.lat}, 2};
    return ok;
}

static bool read_text(Str text, Coordinates *out, Error *err)
{
    if (str_find(text, '(') != STR_NOT_FOUND) {
        out->len = geo_parse_wkt(text, "POINT", ' ', out->items, COORDINATES_MAX);
        return out->len >= 2 ||
               error_set(err, ERR_PARSE, "Invalid WKT format for a point: [%.*s]", STR_ARG(text));
    }
    if (str_find(text, ',') == STR_NOT_FOUND)
        return read_geohash(text, out, err);
    double numbers[COORDINATES_MAX] = {0};
    size_t count = read_numbers(text, ',', numbers, COORDINATES_MAX);
    *out = (Coordinates){{numbers[1], numbers[0], numbers[2]}, count};
    return count >= 2 ||
           error_set(err, ERR_PARSE, "failed to parse [%.*s], expected 2 or 3 numeric coordinates",
                     STR_ARG(text));
}

static bool read_array(const Json *array, Coordinates *out, Error *err)
{
    if (array->type != JSON_ARRAY || array->len < 2 || array->len > COORDINATES_MAX)
        return error_set(err, ERR_PARSE,
                         "a point's coordinates must be an array of 2 or 3 numbers");
    out->len = 0;
    JSON_FOR_EACH(number, array) {
        if (!is_number(number))
            return error_set(err, ERR_PARSE, "numeric value expected");
        out->items[out->len++] = number->type == JSON_INT ? (double)number->integer : number->real;
    }
    return true;
}

static bool read_coordinate(const Json *object, const char *key, double *number, Error *err)
{
    const Json *value = json_get(object, key);
    if (!value)
        return error_set(err, ERR_PARSE, "Required [%s]", key);
    return read_number(value->text, number) ||
           error_set(err, ERR_PARSE, "[%s] must be a valid double value", key);
}

static bool read_object(const Json *object, Coordinates *out, Error *err)
{
    const Json *geohash = json_get(object, "geohash"), *type = json_get(object, "type");
    const Json *coordinates = json_get(object, "coordinates");
    if (geohash && object->len == 1 && geohash->type == JSON_STRING)
        return read_geohash(geohash->text, out, err);
    if (type && coordinates && object->len == 2) {
        if (!str_equals_ignoring_case(type->text, STR("Point")))
            return error_set(err, ERR_PARSE, "[type] for geo_point can only be 'Point'");
        return read_array(coordinates, out, err);
    }
    JSON_FOR_EACH(member, object) {
        if (!json_key_is(member, "lat") && !json_key_is(member, "lon"))
            return error_set(err, ERR_PARSE,
                             "field [%.*s] not supported - a point must be either lat/lon, geohash "
                             "string or type/coordinates",
                             STR_ARG(member->key));
    }
    out->len = 2;
    return read_coordinate(object, "lat", &out->items[1], err) &&
           read_coordinate(object, "lon", &out->items[0], err);
}

bool geo_parse_point_strictly(const Json *value, bool allow_height, GeoPoint *point, Error *err)
{
    Coordinates read = {0};
    bool ok = value->type == JSON_OBJECT   ? read_object(value, &read, err)
              : value->type == JSON_ARRAY  ? read_array(value, &read, err)
              : value->type == JSON_STRING ? read_text(value->text, &read, err)
                                           : error_set(err, ERR_PARSE, "geo_point expected");
    *point = (GeoPoint){read.items[1], read.items[0]};
    if (ok && !(isfinite(point->lat) && isfinite(point->lon)))
        return error_set(err, ERR_PARSE, "a point's coordinates must be finite");
    if (ok && read.len == COORDINATES_MAX && !allow_height)
        return error_set(err, ERR_PARSE,
                         "Exception parsing coordinates: found Z value [%g] but [ignore_z_value] "
                         "parameter is [false]",
                         read.items[2]);
    return ok;
}

bool geo_parse_point(const Json *value, GeoPoint *point, Error *err)
{
    return geo_parse_point_strictly(value, true, point, err);
}

bool geo_parse_unit(Str name, double *meters, Error *err)
{
    static const struct {
        const char *names[3];
        double meters;
    } units[] = {
        {{"in", "inch"}, 0.0254},       {{"yd", "yards"}, 0.9144},
        {{"ft", "feet"}, 0.3048},       {{"km", "kilometers"}, 1000},
        {{"mm", "millimeters"}, 0.001}, {{"cm", "centimeters"}, 0.01},
        {{"mi", "miles"}, 1609.344},    {{"NM", "nmi", "nauticalmiles"}, 1852},
        {{"m", "meters"}, 1},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t j = 0; j < COUNT_OF(units[i].names) && units[i].names[j]; j++) {
            *meters = units[i].meters;
            if (str_is(name, units[i].names[j]))
                return true;
        }
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "No distance unit match [%.*s]", STR_ARG(name));
}

bool geo_parse_distance(Str text, double unit_meters, double *meters, Error *err)
{
    size_t end = text.len;
    while (end && (unsigned)((text.ptr[end - 1] | 0x20) - 'a') < 26)
        end--;
    if (!read_number(str_slice(text, 0, end), meters) || !isfinite(*meters))
        return error_set(err, ERR_NUMBER_FORMAT, "For input string: \"%.*s\"", STR_ARG(text));
    if (end < text.len && !geo_parse_unit(str_skip(text, end), &unit_meters, err))
        return false;
    *meters *= unit_meters;
    return true;
}

bool geo_read_validation(const Json *value, bool *coerce, Error *err)
{
    int method = 0;
    bool ok = json_read_choice(
        value, (const char *const[]){"strict", "coerce", "ignore_malformed", NULL}, &method, err);
    *coerce = method != 0;
    return ok;
}

bool geo_read_distance_type(const Json *value, bool *plane, Error *err)
{
    int type = 0;
    bool ok = json_read_choice(value, (const char *const[]){"arc", "plane", NULL}, &type, err);
    *plane = type != 0;
    return ok;
}

bool geo_validate(GeoPoint *point, bool coerce, Error *err)
{
    if (coerce)
        *point = geo_normalize(*point);
    if (geo_is_valid(*point))
        return true;
    bool latitude = fabs(point->lat) > 90;
    char text[NUMBER_TEXT_MAX];
    int len = (int)number_format_double(latitude ? point->lat : point->lon, text);
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "illegal %s value [%.*s]",
                     latitude ? "latitude" : "longitude", len, text);
}
