#include "support/arena_fixture.h"
#include "support/test.h"
#include "json/reshape.h"

/* In chunks of every size. */
static void assert_reshaped(Arena *arena, const char *input, bool pretty, const char *paths,
                            const char *expected)
{
    Str text = str_from(input);
    for (size_t step = 1; step <= text.len; step++) {
        JsonReshaper *shaper =
            json_reshaper_create(arena, pretty, arena_split(arena, str_from(paths), ','));
        Buf out = {0};
        for (size_t at = 0; at < text.len; at += step)
            json_reshaper_feed(shaper, str_slice(text, at, MIN(at + step, text.len)), &out);
        assert_str_is(buf_str(&out), expected);
        buf_free(&out);
    }
}

static void pretty_follows_elasticsearch(void **state)
{
    assert_reshaped(*state, "{\"a\":[1, {\"b\":\"}\\\"\\\\\"}],\n\"c\":{},\"d\":[]}", true, "",
                    "{\n  \"a\" : [\n    1,\n    {\n      \"b\" : \"}\\\"\\\\\"\n    }\n  ],\n"
                    "  \"c\" : { },\n  \"d\" : [ ]\n}\n");
    assert_reshaped(*state, "{\"a\":1}", true, "b", "{ }\n");
}

static void paths_include_and_exclude(void **state)
{
    const char *input = "{\"n\":1,\"h\":{\"t\":{},\"l\":[{\"id\":1,\"s\":{\"x\":2}},[{\"id\":3}],4,"
                        "{\"s\":[]}]},\"a.b\":5,\"\\u0071\":6}";
    const char *const cases[][2] = {
        {"n", "{\"n\":1}"},
        {"none,n.deeper", "{}"},
        {"h.t,n", "{\"n\":1,\"h\":{\"t\":{}}}"},
        {"h.l.id", "{\"h\":{\"l\":[{\"id\":1},[{\"id\":3}]]}}"},
        {"*.*.s", "{\"h\":{\"l\":[{\"s\":{\"x\":2}},{\"s\":[]}]}}"},
        {"**.x,**.n", "{\"n\":1,\"h\":{\"l\":[{\"s\":{\"x\":2}}]}}"},
        {"a\\.b,q", "{\"a.b\":5,\"\\u0071\":6}"},
        {"-h,-a*", "{\"n\":1,\"\\u0071\":6}"},
        {"h.l,-**.id,-h.l.s.x", "{\"h\":{\"l\":[{\"s\":{}},[{}],4,{\"s\":[]}]}}"},
        {"-**", "{}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reshaped(*state, input, false, cases[i][0], cases[i][1]);
    assert_reshaped(*state, "[{\"a\":1,\"b\":2},{\"b\":3}]", false, "a", "[{\"a\":1}]");
}

static void many_wildcards_do_not_multiply(void **state)
{
    Buf input = {0}, path = {0};
    for (int i = 0; i < 60; i++) {
        buf_append_str(&input, STR("{\"a\":"));
        buf_append_str(&path, i % 2 ? STR("a.") : STR("**."));
    }
    for (int i = 0; i <= 60; i++)
        buf_format(&input, "%c", i ? '}' : '1');
    buf_format(&path, "b");
    assert_reshaped(*state, input.data, false, path.data, "{}");
    buf_free(&input);
    buf_free(&path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pretty_follows_elasticsearch),
        cmocka_unit_test(paths_include_and_exclude),
        cmocka_unit_test(many_wildcards_do_not_multiply),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
