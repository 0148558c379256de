#include "support/arena_fixture.h"
#include "support/test.h"
#include "json/settings.h"

static Settings read_settings(Arena *arena, const char *text)
{
    Settings settings = {0};
    Error err;
    const Json *json = json_parse(arena, str_from(text), &err);
    assert_ok(json && json_read_settings(json, arena, &settings, &err), err);
    return settings;
}

static void assert_written(const Settings *settings, bool flat, const char *expected)
{
    JsonWriter out = {0};
    json_settings(&out, settings, flat);
    assert_str_is(buf_str(&out.buf), expected);
    buf_free(&out.buf);
}

static void names_nest_flatten_and_update(void **state)
{
    Settings settings =
        read_settings(*state, "{\"a\":{\"b.c\":1,\"b\":true,\"d\":{\"e\":[2,\"x\"]}}}");
    assert_written(&settings, false,
                   "{\"a\":{\"b\":\"true\",\"b.c\":\"1\",\"d\":{\"e\":[\"2\",\"x\"]}}}");
    Settings update = read_settings(*state, "{\"a.b*\":null,\"z\":[]}");
    settings_apply(*state, &settings, &update);
    assert_written(&settings, true, "{\"a.d.e\":[\"2\",\"x\"],\"z\":[]}");
}

static void definitions_validate_and_read(void **state)
{
    static const Setting count = {.name = "n", .type = SETTING_INT, .min = 1, .max = 9};
    static const Setting wait = {.name = "wait", .type = SETTING_MILLIS, .fallback = "2s"};
    static const Setting mode = {.name = "mode.*", .choices = "on,off"};
    static const Setting *const all[] = {&count, &wait, &mode};
    SettingTable table = {all, COUNT_OF(all)};
    Error err;
    Settings settings = read_settings(*state, "{\"n\":9,\"mode\":{\"x\":\"off\"}}");
    assert_ok(settings_validate(&settings, table, &err), err);
    assert_int_equal(setting_int(&count, &settings), 9);
    assert_int_equal(setting_int(&wait, &settings), 2000);
    const char *const bad[][2] = {{"{\"n\":0}", "must be >= 1"},
                                  {"{\"n\":10}", "must be <= 9"},
                                  {"{\"wait\":5}", "[wait]"},
                                  {"{\"mode.x\":\"o\"}", "[on,off]"},
                                  {"{\"m\":null}", "unknown setting [m]"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        settings = read_settings(*state, bad[i][0]);
        assert_false(settings_validate(&settings, table, &err));
        assert_non_null(strstr(err.reason, bad[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_nest_flatten_and_update),
        cmocka_unit_test(definitions_validate_and_read),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
