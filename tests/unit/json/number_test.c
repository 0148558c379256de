#include "support/test.h"
#include "json/number.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void doubles_are_laid_out_as_java_does(void **state UNUSED)
{
    const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0.0"},         {-0.0, "-0.0"},       {100, "100.0"},
                 {-12.25, "-12.25"}, {0.001, "0.001"},     {0.00025, "2.5E-4"},
                 {1e7, "1.0E7"},     {NAN, "NaN"},         {9999999.5, "9999999.5"},
                 {0.5, "0.5"},       {1.5e300, "1.5E300"}, {-INFINITY, "-Infinity"}};
    char text[NUMBER_TEXT_MAX];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_str_is(((Str){text, number_format_double(cases[i].value, text)}), cases[i].text);
    assert_str_is(((Str){text, number_format_float(0.1F, text)}), "0.1");
}

static void numbers_read_back_exactly(void **state UNUSED)
{
    Rng rng = {5};
    for (int i = 0; i < 50000; i++) {
        uint64_t bits = rng_next(&rng);
        double wide, wide_again;
        float narrow, narrow_again;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        char text[NUMBER_TEXT_MAX], expected[NUMBER_TEXT_MAX];
        assert_true(
            number_parse_double((Str){text, number_format_double(wide, text)}, &wide_again));
        assert_true(wide == wide_again || isnan(wide));
        assert_true(
            number_parse_float((Str){text, number_format_float(narrow, text)}, &narrow_again));
        assert_true(narrow == narrow_again || isnan(narrow));
        int64_t integer = i ? (int64_t)bits >> (i % 64) : INT64_MIN;
        snprintf(expected, sizeof expected, "%" PRId64, integer);
        assert_str_is(((Str){text, number_format_int(integer, text)}), expected);
    }
}

static void extremes_and_words(void **state UNUSED)
{
    double value = 1;
    assert_true(number_parse_double(STR("-1e999"), &value) && value == -INFINITY);
    assert_true(number_parse_double(STR("+1e-999"), &value) && value == 0);
    const char *const bad[] = {"", "+", "+-1", "inf", "nan", "0x10", "1 ", "1,5"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(number_parse_double(str_from(bad[i]), &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_are_laid_out_as_java_does),
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(extremes_and_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
