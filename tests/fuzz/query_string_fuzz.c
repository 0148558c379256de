/* Any query string, simple or not, is refused as bad input, or runs. The first byte picks the
 * options. */
#include "support/test_shard.h"
#include "json/writer.h"
#include <stdlib.h>

static const char *const sources[] = {
    "{\"t\":\"a b c a\",\"k\":\"a\",\"n\":1,\"d\":\"2020-01-01\",\"o\":{\"i\":\"10.0.0.1\"}}",
    "{\"t\":\"b ab é\",\"k\":[\"a b\",\"B\"],\"n\":[2,3],\"o\":{\"b\":true}}",
    "{\"t\":\"\",\"f\":1.5}",
};

static TestShard *create_shard(void)
{
    TestShard *shard = test_shard_create(
        "{\"properties\":{\"t\":{\"type\":\"text\"},\"k\":{\"type\":\"keyword\"},"
        "\"n\":{\"type\":\"long\"},\"f\":{\"type\":\"float\"},\"d\":{\"type\":\"date\"},"
        "\"o.i\":{\"type\":\"ip\"},\"o.b\":{\"type\":\"boolean\"}}}");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        test_shard_add(shard, str_from(sources[i]));
    test_shard_refresh(shard, false);
    return shard;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static TestShard *shard;
    if (!shard)
        shard = create_shard();
    if (size == 0)
        return 0;
    JsonWriter out = {0};
    json_begin_object(&out);
    bool simple = data[0] & 32;
    json_put_object(&out, simple ? "simple_query_string" : "query_string");
    json_put_string(&out, "query", (Str){(const char *)data + 1, size - 1});
    json_put_text(&out, "fields", data[0] & 1 ? "t" : "*");
    json_put_text(&out, "default_operator", data[0] & 2 ? "and" : "or");
    json_put_bool(&out, "analyze_wildcard", data[0] & 4);
    json_put_text(&out, "minimum_should_match", data[0] & 8 ? "2<-1" : "0");
    if (data[0] & 16)
        json_put_text(&out, simple ? "flags" : "time_zone", simple ? "PHRASE|NEAR|OR" : "+02:00");
    json_end_object(&out);
    json_end_object(&out);

    Error err;
    float scores[COUNT_OF(sources)];
    const Weight *weight = test_shard_bind(shard, buf_str(&out.buf), true, &err);
    if (weight)
        test_shard_score_all(shard, weight, true, scores);
    else if (error_kind_status(err.kind) != 400)
        abort();
    buf_free(&out.buf);
    return 0;
}
