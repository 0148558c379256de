#include "connector/sync/rules.h"
#include "support/arena_fixture.h"
#include "support/test.h"

static const SyncRules *compile(Arena *arena, Str text, Error *err)
{
    return sync_rules_compile(json_parse(arena, text, err), arena, err);
}

static bool includes(Arena *arena, Str rules, const char *document)
{
    Error err;
    bool included = false;
    const SyncRules *compiled = compile(arena, rules, &err);
    assert_ok(compiled && sync_rules_judge(compiled, json_parse(arena, str_from(document), &err),
                                           arena, &included, &err),
              err);
    return included;
}

static Str exclusion(Arena *arena, const char *test, const char *value)
{
    return arena_format(
        arena, "[{\"policy\":\"exclude\",\"field\":\"f\",\"rule\":\"%s\",\"value\":\"%s\"}]", test,
        value);
}

static void a_rule_is_read_as_the_type_of_the_value(void **state)
{
    static const struct {
        const char *value, *test, *operand;
        bool matches;
    } cases[] = {
        {"\"abc\"", "equals", "abc", true},
        {"\"abc\"", "equals", "ABC", false},
        {"\"abc\"", "starts_with", "ab", true},
        {"\"abc\"", "ends_with", "ab", false},
        {"1234", "contains", "23", true},
        {"\"abc\"", "regex", "a.", true},
        {"\"abc\"", "regex", "b", false},
        {"10", ">", "9", true},
        {"\"10\"", ">", "9", false},
        {"2.50", "equals", "2.5", true},
        {"9007199254740993", ">", "9007199254740992", true},
        {"10", "<", "many", false},
        {"true", "equals", "True", true},
        {"false", "equals", "no", false},
        {"\"2024-01-01T01:00:00+02:00\"", "<", "2024-01-01", true},
        {"[\"a\",\"b\"]", "equals", "b", true},
        {"null", "regex", ".*", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str rules = exclusion(*state, cases[i].test, cases[i].operand);
        Str document = arena_format(*state, "{\"f\":%s}", cases[i].value);
        if (includes(*state, rules, document.ptr) == cases[i].matches)
            fail_msg("%s on %s", rules.ptr, document.ptr);
        assert_true(includes(*state, rules, "{\"g\":{\"f\":\"abc\"}}"));
    }
}

static void the_lowest_order_decides_and_the_default_comes_last(void **state)
{
    Str rules =
        STR("[{\"order\":0,\"policy\":\"include\",\"field\":\"_\",\"rule\":\"regex\","
            "\"value\":\".*\"},"
            "{\"order\":2,\"policy\":\"exclude\",\"field\":\"f\",\"rule\":\">\",\"value\":1},"
            "{\"order\":1,\"policy\":\"include\",\"field\":\"f\",\"rule\":\">\",\"value\":5}]");
    assert_true(includes(*state, rules, "{\"f\":0}"));
    assert_false(includes(*state, rules, "{\"f\":3}"));
    assert_true(includes(*state, rules, "{\"f\":6}"));
}

static void senseless_rules_are_refused(void **state)
{
    Error err;
    assert_null(compile(*state, exclusion(*state, "regex", "("), &err));
    assert_null(compile(*state, exclusion(*state, "near", "a"), &err));
    assert_null(compile(*state, STR("[{\"policy\":\"exclude\"}]"), &err));
    assert_null(compile(*state, STR("[1]"), &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_is_read_as_the_type_of_the_value),
        cmocka_unit_test(the_lowest_order_decides_and_the_default_comes_last),
        cmocka_unit_test(senseless_rules_are_refused),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
