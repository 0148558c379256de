/* ICU looks for the host's time zone at most once, so this test has a process of its own. */
#include "codec/date/format.h"
#include "support/arena_fixture.h"
#include "support/test.h"
#include <time.h>

static int zone_readings;

/* Stands in for the C library's. */
void tzset(void)
{
    zone_readings++;
}

static void a_locale_leaves_the_hosts_zone_alone(void **state)
{
    Error err;
    const DateFormat *format = date_format_compile(*state, STR("d MMMM yyyy"), &err);
    assert_ok(format && date_format_localize(*state, format, STR("fr"), &err), err);
    assert_int_equal(zone_readings, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_locale_leaves_the_hosts_zone_alone)};
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
