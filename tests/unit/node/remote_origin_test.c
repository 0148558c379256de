#include "node/by_query/remote/origin.h"
#include "support/arena_fixture.h"
#include "support/test.h"

static void a_pattern_admits_only_what_it_spells(void **state)
{
    static const struct {
        const char *url, *patterns;
        bool is_listed;
    } cases[] = {
        {"http://old.test:9200", "", false},
        {"https://OLD.test:9200/prefix", "other.test:1, old.TEST:9200", true},
        {"http://old.test:9201", "old.test:9200", false},
        {"http://a.old.test:1", "*.old.test:*", true},
        {"http://a.old.test.other.test:1", "*.old.test:*", false},
        {"http://other.test:1/a.old.test", "*.old.test*", false},
        {"http://192.0.2.7:9200", "192.0.2.*:9200", true},
        {"http://192.0.2.other.test:9200", "192.0.2.*:9200", false},
        {"http://[2001:db8::1]:9200", "[2001:db8::1]:*", true},
    };
    Arena *arena = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RemoteOrigin origin;
        Error err;
        assert_ok(remote_origin_parse_url(str_from(cases[i].url), arena, &origin, &err), err);
        StrList patterns = arena_split(arena, str_from(cases[i].patterns), ',');
        assert_int_equal(remote_origin_is_listed(&origin, patterns, arena), cases[i].is_listed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pattern_admits_only_what_it_spells)};
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
