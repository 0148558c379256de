#include "codec/date/calendar.h"
#include "codec/date/math.h"
#include "support/test.h"
#include <time.h>

#define ISO "strict_date_optional_time"

static const int64_t NOW = 1711845000123; /* 2024-03-31T00:30:00.123Z, just before DST in Paris. */

static DateReading reading_of(Arena *arena, const char *pattern, const char *zone, bool round_up)
{
    Error err;
    DateReading reading = {.round_up = round_up};
    assert_ok(reading.format = date_format_compile(arena, str_from(pattern), &err), err);
    assert_ok(time_zone_find(str_from(zone), &reading.zone, &err), err);
    return reading;
}

static void calendar_agrees_with_libc(void **state UNUSED)
{
    Rng rng = {2};
    for (int i = 0; i < 50000; i++) {
        int64_t days = (int64_t)rng_below(&rng, 4000000) - 2000000;
        struct tm expected;
        gmtime_r(&(time_t){days * 86400}, &expected);
        CivilDate date = calendar_date(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(calendar_days(date), days);
        assert_int_equal(calendar_weekday(days) % 7, expected.tm_wday);
        char week[4];
        strftime(week, sizeof week, "%V", &expected);
        assert_int_equal(calendar_week_date(days, WEEKS_ISO).week,
                         (week[0] - '0') * 10 + week[1] - '0');
        for (WeekRule rule = WEEKS_ISO; rule <= WEEKS_ENGLISH; rule++)
            assert_int_equal(calendar_week_days(calendar_week_date(days, rule), rule), days);
    }
    assert_int_equal(calendar_add(1, UNIT_YEAR, INT64_MAX), INT64_MAX);
    assert_int_equal(calendar_floor(INT64_MIN, UNIT_QUARTER), INT64_MIN);
    assert_int_equal(calendar_floor(-1, UNIT_QUARTER), -92LL * MILLIS_PER_DAY);
}

static void zones_know_their_transitions(void **state UNUSED)
{
    Error err;
    const TimeZone *zone;
    assert_ok(time_zone_find(STR("Europe/Paris"), &zone, &err), err);
    int64_t spring = time_zone_next_transition(zone, NOW);
    assert_int_equal(spring, 1711846800000);
    assert_int_equal(time_zone_offset(zone, spring - 1), MILLIS_PER_HOUR);
    assert_int_equal(time_zone_offset(zone, spring), 2 * MILLIS_PER_HOUR);
    assert_int_equal(time_zone_next_transition(zone, spring), 1729990800000);
    assert_ok(time_zone_find(STR("Asia/Tokyo"), &zone, &err), err);
    assert_int_equal(time_zone_next_transition(zone, NOW), INT64_MAX);
    assert_true(time_zone_next_transition(zone, INT64_MIN) < 0);
    assert_ok(time_zone_find(STR("GMT-3"), &zone, &err), err);
    assert_int_equal(time_zone_offset(zone, 0), -3 * MILLIS_PER_HOUR);
    static const char *const unknown[] = {"",
                                          "Mars/Base",
                                          "ABC5",
                                          "Europe",
                                          "Europe//Paris",
                                          "../zoneinfo/UTC",
                                          "/etc/localtime",
                                          "+19:00",
                                          "+01:60"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_false(time_zone_find(str_from(unknown[i]), &zone, &err));
}

static void dates_and_date_math_parse(void **state UNUSED)
{
    static const struct {
        const char *format, *zone;
        bool round_up;
        const char *text, *expected; /* NULL when it is refused. */
    } cases[] = {
        {ISO, "Z", false, "2020", "2020-01-01T00:00:00.000Z"},
        {ISO, "Z", true, "2020-02", "2020-02-01T23:59:59.999999999Z"},
        {ISO, "Z", true, "2020-02-29T10:15", "2020-02-29T10:15:59.999999999Z"},
        {ISO, "+09:00", false, "2020-01-01T10:00:00,5+0130", "2020-01-01T08:30:00.500Z"},
        {ISO, "Z", false, "1969-12-31T23:59:59.000001", "1969-12-31T23:59:59.000001Z"},
        {ISO, "Z", false, "2020-07-01T10:00:00Europe/London", "2020-07-01T09:00:00.000Z"},
        {ISO, "Europe/Paris", false, "2020-03-29T02:30", "2020-03-29T01:30:00.000Z"},
        {ISO, "Europe/Paris", false, "2020-10-25T02:30", "2020-10-25T00:30:00.000Z"},
        {ISO, "Z", false, "2021-02-29", NULL},
        {ISO, "Z", false, "2020-1-1", NULL},
        {ISO, "Z", false, "2020-01-01 10:00:00", NULL},
        {ISO, "Z", false, "2020-01-01T24:00:00", NULL},
        {ISO, "Z", false, "", NULL},
        {"date_optional_time", "Z", false, "2020-1-2T3:4", "2020-01-02T03:04:00.000Z"},
        {ISO "||epoch_millis", "+01:00", false, "-1.5", "1969-12-31T23:59:59.9985Z"},
        {"epoch_second", "Z", true, "86400", "1970-01-02T00:00:00.999999999Z"},
        {"epoch_second", "Z", false, "9223372036854775807", NULL},
        {"yyyyMMddHHmm", "Z", false, "202001021314", "2020-01-02T13:14:00.000Z"},
        {"dd/MMM/yyyy:HH:mm:ss Z", "Z", false, "10/Oct/2000:13:55:36 -0700",
         "2000-10-10T20:55:36.000Z"},
        {"M/d/yy h:mm a", "Z", false, "1/2/03 12:05 AM", "2003-01-02T00:05:00.000Z"},
        {"yyyy-MM-dd[ HH:mm]", "Z", false, "2020-01-02", "2020-01-02T00:00:00.000Z"},
        {"EEE yyyy-MM-dd", "Z", false, "Mon 2020-01-02", NULL},
        {"week_date", "Z", false, "2020-W53-7", "2021-01-03T00:00:00.000Z"},
        {"week_date", "Z", false, "2021-W53-1", NULL},
        {"ordinal_date", "Z", false, "2020-366", "2020-12-31T00:00:00.000Z"},
        {ISO, "Z", false, "now-1M/d", "2024-02-29T00:00:00.000Z"},
        {ISO, "Z", true, "now/w", "2024-03-31T23:59:59.999Z"},
        {ISO, "Europe/Paris", false, "now+1d", "2024-03-31T23:30:00.123Z"},
        {ISO, "Europe/Paris", false, "now+24h", "2024-04-01T00:30:00.123Z"},
        {ISO, "Europe/Paris", false, "2020-10-25T01:30Z||/h", "2020-10-25T01:00:00.000Z"},
        {ISO, "Z", true, "2020-01-31||+M", "2020-02-29T00:00:00.000Z"},
        {ISO, "Z", false, "now+1", NULL},
        {ISO, "Z", false, "now/2d", NULL},
        {ISO, "Z", false, "now*2d", NULL},
        {ISO, "Z", false, "now+1x", NULL},
    };
    Arena *arena = arena_create(NULL);
    Buf text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        DateReading reading = reading_of(arena, cases[i].format, cases[i].zone, cases[i].round_up);
        Instant instant;
        Error err;
        text.len = 0;
        if (date_math_parse(&reading, str_from(cases[i].text), NOW, &instant, &err))
            date_print(&date_format_default_nanos, NULL, instant, &text);
        else
            assert_int_equal(err.kind, ERR_PARSE);
        if (!str_equals(buf_str(&text), str_from(cases[i].expected)))
            fail_msg("[%s] gave [%.*s]", cases[i].text, STR_ARG(buf_str(&text)));
    }
    buf_free(&text);
    arena_free(arena);
}

static void dates_print(void **state UNUSED)
{
    static const char *const cases[][3] = {
        {ISO, "Asia/Kolkata", "2024-03-31T06:00:00.123+05:30"},
        {"basic_date_time_no_millis", "Z", "20240331T003000Z"},
        {"EEEE, MMMM d ''yy 'at' h a z", "America/New_York", "Saturday, March 30 '24 at 8 PM EDT"},
        {"yyyy QQQ DDD kk X xxx VV", "Z", "2024 Q1 091 24 Z +00:00 Z"},
        {"weekyear_week_day", "Z", "2024-W13-7"},
        {"YYYY-ww-e", "Z", "2024-14-1"},
        {"epoch_second||date", "Z", "1711845000.123"},
    };
    Arena *arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        DateReading reading = reading_of(arena, cases[i][0], cases[i][1], false);
        Buf text = {0};
        date_print(reading.format, reading.zone, (Instant){NOW, 0}, &text);
        assert_str_is(buf_str(&text), cases[i][2]);
        buf_free(&text);
    }
    arena_free(arena);
}

static void printed_dates_read_back(void **state UNUSED)
{
    static const char *const patterns[] = {ISO,
                                           "epoch_millis",
                                           "epoch_second",
                                           "date_time",
                                           "strict_week_date_time",
                                           "ordinal_date_time",
                                           "G y-MMM-d hh:mm:ss.SSS a XXX"};
    Arena *arena = arena_create(NULL);
    Rng rng = {3};
    Buf text = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        DateReading reading = reading_of(arena, patterns[i], "-03:30", false);
        for (int round = 0; round < 5000; round++) {
            Instant instant = {(int64_t)rng_next(&rng) >> 16, 0}, again;
            Error err;
            text.len = 0;
            date_print(reading.format, reading.zone, instant, &text);
            assert_ok(date_parse(&reading, buf_str(&text), &again, &err), err);
            assert_int_equal(again.millis, instant.millis);
        }
    }
    buf_free(&text);
    arena_free(arena);
}

static void bad_patterns_are_refused(void **state UNUSED)
{
    static const char *const patterns[] = {"",    "yyyy||", "yyyy-MM-ddTHH", "ddd", "'open",
                                           "HH]", "#"};
    Arena *arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        Error err;
        assert_null(date_format_compile(arena, str_from(patterns[i]), &err));
        assert_true(str_starts_with(str_from(err.reason), STR("Invalid format: [")));
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calendar_agrees_with_libc), cmocka_unit_test(zones_know_their_transitions),
        cmocka_unit_test(dates_and_date_math_parse), cmocka_unit_test(dates_print),
        cmocka_unit_test(printed_dates_read_back),   cmocka_unit_test(bad_patterns_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
