/* Text as a point, a distance, a version and Base64; JSON as a point. */
#include "codec/base64.h"
#include "mapping/geo/point.h"
#include "mapping/values/version.h"
#include <stdlib.h>

static void try_point(const Json *value)
{
    GeoPoint point;
    Error err;
    if (!geo_parse_point(value, &point, &err))
        return;
    point = geo_normalize(point);
    if (!geo_is_valid(point) || geo_arc_distance(point, geo_decode(geo_encode(point))) > 1)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, bytes, again;
    Arena *arena = arena_create(NULL);
    Buf out = {0};
    Error err;
    double meters;
    Json string = json_of_string(STR_NONE, text);
    const Json *value = json_parse(arena, text, &err);
    try_point(value ? value : &string);
    geo_parse_distance(text, 1, &meters, &err);

    version_print(version_to_term(text, arena), &out);
    if (!str_equals(buf_str(&out), text))
        abort();
    out.len = 0;
    if (base64_parse(text, arena, &bytes, &err)) {
        base64_print(bytes, &out);
        if (!base64_parse(buf_str(&out), arena, &again, &err) || !str_equals(bytes, again))
            abort();
    }
    buf_free(&out);
    arena_free(arena);
    return 0;
}
