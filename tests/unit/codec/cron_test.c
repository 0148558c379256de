#include "codec/date/calendar.h"
#include "codec/date/cron.h"
#include "codec/date/format.h"
#include "support/test.h"
#include <stdio.h>

static int64_t millis_of(const char *text)
{
    Instant instant;
    assert_true(
        date_try_parse(&(DateReading){.format = &date_format_default}, str_from(text), &instant));
    return instant.millis;
}

static int64_t next_of(const char *expression, int64_t after)
{
    Cron cron;
    Error err;
    assert_ok(cron_parse(str_from(expression), &cron, &err), err);
    return cron_next(&cron, after);
}

/* 1 June 2024 was a Saturday. */
static void finds_known_times(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {"0 0 0 * * ?", "2024-06-01T00:00:00", "2024-06-02T00:00:00"},
        {"* * * * * ?", "2024-12-31T23:59:59.999", "2025-01-01T00:00:00"},
        {"5/20 * * * * ?", "2024-06-01T00:00:45", "2024-06-01T00:01:05"},
        {" 0  30\t2 ? * mon-fri ", "2024-06-01", "2024-06-03T02:30:00"},
        {"0 0 0 ? * 1", "2024-06-01", "2024-06-02"},
        {"0 0 22-2/2 * * ?", "2024-06-01T22:00:00", "2024-06-02T00:00:00"},
        {"0 0 0 1 NOV-FEB ?", "2024-12-01", "2025-01-01"},
        {"0 0 0 29 2 ?", "2096-03-01", "2104-02-29"},
        {"0 0 0 L * ?", "2024-02-01", "2024-02-29"},
        {"0 0 0 L-2 * ?", "2023-02-01", "2023-02-26"},
        {"0 0 0 LW * ?", "2024-06-01", "2024-06-28"},
        {"0 0 0 1W * ?", "2024-05-15", "2024-06-03"},
        {"0 0 0 15W * ?", "2024-06-01", "2024-06-14"},
        {"0 0 0 16W * ?", "2024-06-01", "2024-06-17"},
        {"0 0 0 31W * ?", "2024-06-01", "2024-07-31"},
        {"0 0 0 ? * L", "2024-06-01", "2024-06-08"},
        {"0 0 0 ? * 2L", "2024-06-01", "2024-06-24"},
        {"0 0 0 ? * FRI#5", "2024-06-01", "2024-08-30"},
        {"0 0 12 4 JUL ? 2030,2040", "2031-01-01", "2040-07-04T12:00:00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (next_of(cases[i][0], millis_of(cases[i][1])) != millis_of(cases[i][2]))
            fail_msg("[%s] after %s is not %s", cases[i][0], cases[i][1], cases[i][2]);
}

static void some_never_come(void **state UNUSED)
{
    assert_int_equal(next_of("0 0 0 30 2 ?", 0), INT64_MAX);
    assert_int_equal(next_of("0 0 0 * * ? 2020", millis_of("2020-12-31")), INT64_MAX);
    assert_int_equal(next_of("* * * * * ?", INT64_MAX), INT64_MAX);
    assert_int_equal(next_of("* * * * * ?", INT64_MIN), 0);
}

static void refuses_nonsense(void **state UNUSED)
{
    static const char *const cases[] = {"",
                                        "* * * * *",
                                        "0 0 0 * * *",
                                        "0 0 0 ? * ?",
                                        "60 0 0 * * ?",
                                        "0 0 24 * * ?",
                                        "0 0 0 0 * ?",
                                        "0 0 0 * 13 ?",
                                        "0 0 0 ? * 0",
                                        "0 0 0 ? * 2#6",
                                        "*/0 0 0 * * ?",
                                        "1, 0 0 * * ?",
                                        "-1 0 0 * * ?",
                                        "0 0 0 L,3 * ?",
                                        "0 0 0 W * ?",
                                        "0 0 0 * * ? 1969",
                                        "0 0 0 * * ? 2030-2020",
                                        "0 0 0 * * ? * *",
                                        "? 0 0 * * ?"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Cron cron;
        Error err;
        if (cron_parse(str_from(cases[i]), &cron, &err))
            fail_msg("[%s] was accepted", cases[i]);
    }
}

static void agrees_with_counting_minutes(void **state UNUSED)
{
    Rng rng = {7};
    for (int round = 0; round < 300; round++) {
        unsigned start = rng_below(&rng, 60), step = 1 + rng_below(&rng, 59);
        unsigned first = rng_below(&rng, 24), last = rng_below(&rng, 24);
        unsigned weekday = 1 + rng_below(&rng, 7);
        char text[64];
        snprintf(text, sizeof text, "0 %u/%u %u-%u ? * %u", start, step, first, last, weekday);
        int64_t after = (int64_t)(rng_next(&rng) % 4000000000000), at = after / MILLIS_PER_MINUTE;
        for (bool found = false; !found;) {
            at++;
            int64_t minute = at % 60, hour = at / 60 % 24, day = at / 60 / 24;
            found =
                minute >= start && (minute - start) % step == 0 &&
                (first <= last ? hour >= first && hour <= last : hour >= first || hour <= last) &&
                (day + 4) % 7 + 1 == weekday;
        }
        assert_int_equal(next_of(text, after), at * MILLIS_PER_MINUTE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_known_times),
        cmocka_unit_test(some_never_come),
        cmocka_unit_test(refuses_nonsense),
        cmocka_unit_test(agrees_with_counting_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
