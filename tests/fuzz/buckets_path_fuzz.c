/* A `buckets_path` over a fixed tree of aggregations. */
#include "agg/aggs.h"
#include "json/compose.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char tree[] =
        "{\"a\":{\"histogram\":{\"field\":\"n\",\"interval\":1},\"aggs\":{"
        "\"b.c\":{\"stats\":{\"field\":\"n\"}},\"q\":{\"percentiles\":{\"field\":\"n\"}},"
        "\"t\":{\"terms\":{\"field\":\"k\"},\"aggs\":{\"f\":{\"missing\":{\"field\":\"k\"}}}},"
        "\"d\":{\"derivative\":{\"buckets_path\":\"_count\"}}}},"
        "\"p\":{\"max_bucket\":{\"buckets_path\":";
    Arena *arena = arena_create(NULL);
    JsonWriter out = {0};
    buf_append_str(&out.buf, str_from(tree));
    json_string(&out, (Str){(const char *)data, size});
    buf_append_str(&out.buf, STR("}}}"));
    Error err;
    const Json *json = json_from_writer(arena, &out, &err);
    if (json)
        aggs_parse(arena, json, &err);
    arena_free(arena);
    return 0;
}
