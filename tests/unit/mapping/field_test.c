#include "mapping/fixture.h"
#include "mapping/values/decimal.h"

static const Field *field_of(Arena *arena, const char *type)
{
    return mapping_field(
        merged(arena, NULL, arena_format(arena, "{'properties':{'f':{'type':'%s'}}}", type).ptr),
        STR("f"));
}

static void bounds_round_as_the_type_does(void **state)
{
    const int64_t day = 86400000, tenth = key_from_double(0.1f);
    const struct {
        const char *type, *lower, *upper;
        bool inclusive;
        KeyRange expected;
    } cases[] = {
        {"long", "1.5", "'3.5'", true, {2, 3}},
        {"long", "-3.5", "-1.5", false, {-3, -2}},
        {"long", "1.0", "3", false, {2, 2}},
        {"long", "1.5", "1.5", true, KEY_RANGE_NONE},
        {"long", "9007199254740993.0", "null", true, {9007199254740993, INT64_MAX}},
        {"long", "9223372036854775807", NULL, false, KEY_RANGE_NONE},
        {"byte", "-1e30", "1e30", false, KEY_RANGE_ALL},
        {"integer", NULL, "-1e30", true, KEY_RANGE_NONE},
        {"float", "0.1", "'0.1'", true, {tenth, tenth}},
        {"float", "0.1", NULL, false, {tenth + 1, INT64_MAX}},
        {"boolean", "false", NULL, false, {1, 1}},
        {"date", "'1970-01-02'", "'1970-01-02'", true, {day, 2 * day - 1}},
        {"date", "'1970-01-02'", "'now/d'", false, {2 * day, 5 * day - 1}},
        {"date", "2015", "2016", true, {2015, 2016}},
        {"date_nanos", "1", "1", true, {1000000, 1999999}},
        {"date_nanos", "'1500'", "'3000'", false, KEY_RANGE_ALL},
    };
    Arena *arena = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RangeSpec spec = {json_of(arena, cases[i].lower), json_of(arena, cases[i].upper),
                          cases[i].inclusive, cases[i].inclusive, .now_millis = 5 * day + 9};
        KeyRange range;
        Error err;
        assert_ok(field_key_range(field_of(arena, cases[i].type), &spec, arena, &range, &err), err);
        assert_int_equal(range.min, cases[i].expected.min);
        assert_int_equal(range.max, cases[i].expected.max);
    }
}

static void an_address_block_is_a_term_range(void **state)
{
    static const char *const cases[][2] = {
        {"'10.1.2.3/14'", "10.0.0.0 10.3.255.255"},
        {"'0.0.0.0/0'", "0.0.0.0 255.255.255.255"},
        {"'2001:db8::/113'", "2001:db8:: 2001:db8::7fff"},
        {"'fe80::1%eth0'", "fe80::1 fe80::1"},
    };
    const Field *field = field_of(*state, "ip");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ValueMatch match;
        Error err;
        assert_ok(field_match_value(field, json_of(*state, cases[i][0]), 0, *state, &match, &err),
                  err);
        assert_int_equal(match.how, MATCH_TERM_RANGE);
        Buf text = {0};
        value_format_term(&field->format, match.terms.lower, &text);
        buf_append_char(&text, ' ');
        value_format_term(&field->format, match.terms.upper, &text);
        assert_str_is(buf_str(&text), cases[i][1]);
        buf_free(&text);
    }
}

static void values_of_the_wrong_kind_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"long", "'1x'"},        {"long", "''"},       {"long", "true"},
        {"double", "'NaN'"},     {"boolean", "'yes'"}, {"date", "'May'"},
        {"ip", "'10.0.0.0/33'"}, {"keyword", "[1]"},   {"text", "null"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ValueMatch match;
        Error err;
        assert_false(field_match_value(field_of(*state, cases[i][0]), json_of(*state, cases[i][1]),
                                       0, *state, &match, &err));
        assert_int_equal(error_kind_status(err.kind), 400);
    }
}

static void formats_read_what_they_print(void **state)
{
    static const struct {
        ValueKind kind;
        const char *pattern, *zone, *text;
        int64_t key;
        double real;
    } cases[] = {
        {VALUE_DATE, "yyyy-MM-dd HH", "+01:00", "1970-01-01 02", 3600000, 3600000},
        {VALUE_DATE_NANOS, "", "", "1970-01-01T00:00:00.002000001Z", 2000001, 2},
        {VALUE_LONG, "#,##0", "", "-1,234", -1234, -1234},
        {VALUE_LONG, "", "", "9007199254740993", 9007199254740993, 9007199254740992.0},
        {VALUE_BOOLEAN, "", "", "true", 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ValueFormat format = value_format_of(cases[i].kind);
        Json value = json_of_string(STR_NONE, str_from(cases[i].text));
        Error err;
        int64_t key;
        double real;
        assert_ok(value_format_customize(&format, *state, str_from(cases[i].pattern),
                                         str_from(cases[i].zone), &err),
                  err);
        assert_ok(value_parse_key(&format, &value, 0, &key, &err), err);
        assert_ok(value_parse_double(&format, &value, 0, &real, &err), err);
        assert_int_equal(key, cases[i].key);
        assert_true(real == cases[i].real);
        Buf text = {0};
        value_format_key(&format, key, &text);
        assert_str_is(buf_str(&text), cases[i].text);
        buf_free(&text);
    }
}

static void decimal_patterns_print_and_read(void **state UNUSED)
{
    static const struct {
        const char *pattern;
        long double value;
        const char *text;
        double read_back;
    } cases[] = {
        {"0.00", 0.125, "0.12", 0.12},
        {"0", 2.5, "2", 2},
        {"000", -7, "-007", -7},
        {"#.##", 0.5, "0.5", 0.5},
        {"#.0", 0.25, ".2", 0.2},
        {"#,##0.00", 999999.999, "1,000,000.00", 1e6},
        {"0.0%", 0.125, "12.5%", 0.125},
        {"$#,##0;(#)", -1234, "(1,234)", -1234},
        {"0.00000000000000000000", 0.1, "0.10000000000000000000", 0.1},
        {"0.##E0", 0.0012345, "1.23E-3", 0.00123},
        {"##0.#E0", 12340, "12.34E3", 12340},
        {"'#'0' o''clock'", 9007199254740993.0L, "#9007199254740993 o'clock", 9007199254740992.0},
    };
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str pattern = str_from(cases[i].pattern);
        assert_ok(decimal_check(pattern, &err), err);
        Buf text = {0};
        decimal_print(pattern, cases[i].value, &text);
        assert_str_is(buf_str(&text), cases[i].text);
        double value;
        assert_true(decimal_parse(pattern, buf_str(&text), &value));
        assert_true(value == cases[i].read_back);
        buf_free(&text);
    }
    assert_false(decimal_check(STR("0.0.0"), &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_round_as_the_type_does),
        cmocka_unit_test(an_address_block_is_a_term_range),
        cmocka_unit_test(values_of_the_wrong_kind_are_refused),
        cmocka_unit_test(formats_read_what_they_print),
        cmocka_unit_test(decimal_patterns_print_and_read),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
