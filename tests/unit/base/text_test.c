#include "base/buf.h"
#include "base/units.h"
#include "support/test.h"
#include <fnmatch.h>
#include <glib.h>

static void draw(Rng *rng, const char *alphabet, char text[9])
{
    size_t len = rng_below(rng, 9);
    for (size_t i = 0; i < len; i++)
        text[i] = alphabet[rng_below(rng, (uint32_t)strlen(alphabet))];
    text[len] = '\0';
}

static void globs_agree_with_fnmatch(void **state UNUSED)
{
    Rng rng = {2};
    for (int i = 0; i < 50000; i++) {
        char text[9], pattern[9];
        draw(&rng, "ab", text);
        draw(&rng, "ab*", pattern);
        if (str_matches_glob(str_from(text), str_from(pattern)) != !fnmatch(pattern, text, 0))
            fail_msg("[%s] against [%s]", text, pattern);
    }
}

static void utf8_agrees_with_glib(void **state UNUSED)
{
    Rng rng = {3};
    for (int i = 0; i < 200000; i++) {
        char text[9];
        draw(&rng, "a\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xE0\xED\xEF\xF0\xF4\xF5", text);
        assert_int_equal(str_is_utf8(str_from(text)), g_utf8_validate(text, -1, NULL));
    }
}

static void integers_stop_at_64_bits(void **state UNUSED)
{
    int64_t value = 0;
    assert_true(str_to_int64(STR("-9223372036854775808"), &value) && value == INT64_MIN);
    assert_true(str_to_int64(STR("9223372036854775807"), &value) && value == INT64_MAX);
    const char *const bad[] = {"", "-", "1 ", "1.0", "9223372036854775808", "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(str_to_int64(str_from(bad[i]), &value));
}

static void units_read_and_print(void **state UNUSED)
{
    int64_t value = 0;
    Error err;
    assert_true(units_parse_millis(STR("2m"), "t", &value, &err) && value == 120000);
    assert_true(units_parse_millis(STR("2500micros"), "t", &value, &err) && value == 2);
    assert_true(units_parse_millis(STR("-1"), "t", &value, &err) && value == -1);
    assert_true(units_parse_bytes(STR("1.5MB"), "b", &value, &err) && value == 1572864);
    const char *const bad[] = {"", "5", "s", "1.5s", "-2s", "1M", "999999999999999d"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(units_parse_millis(str_from(bad[i]), "t", &value, &err));
    assert_string_equal(units_format_bytes(1023).text, "1023b");
    assert_string_equal(units_format_bytes(1572864).text, "1.5mb");
    assert_string_equal(units_format_millis(90000).text, "1.5m");
    assert_string_equal(units_format_millis(7).text, "7ms");
}

static void errors_wrap_and_cut_between_characters(void **state UNUSED)
{
    Buf text = {0};
    for (int i = 0; i < ERROR_TEXT_MAX; i++)
        buf_format(&text, "é");
    Error err;
    error_set(&err, ERR_PARSE, "%.*s", STR_ARG(buf_str(&text)));
    assert_int_equal(strlen(err.reason), ERROR_TEXT_MAX - 2);
    buf_free(&text);

    error_set(&err, ERR_PARSE, "inner");
    error_wrap(&err, ERR_PARSING, "outer of %s", err.reason);
    assert_string_equal(err.reason, "outer of inner");
    assert_string_equal(err.cause_reason, "inner");
    assert_int_equal(err.cause_kind, ERR_PARSE);
    error_set(&err, ERR_BREAKER, "full");
    error_wrap(&err, ERR_PARSING, "outer");
    assert_int_equal(err.kind, ERR_BREAKER);
}

static void printable_text_has_no_control_characters(void **state UNUSED)
{
    Buf text = {0};
    buf_append_printable(&text, STR("é\033[2J\n\xC2\x9B\xFF"));
    assert_str_is(buf_str(&text), "é\\x1b[2J\\x0a\\x9b\\xff");
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_agree_with_fnmatch),
        cmocka_unit_test(utf8_agrees_with_glib),
        cmocka_unit_test(integers_stop_at_64_bits),
        cmocka_unit_test(units_read_and_print),
        cmocka_unit_test(errors_wrap_and_cut_between_characters),
        cmocka_unit_test(printable_text_has_no_control_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
