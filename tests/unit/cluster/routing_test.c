#include "cluster/routing.h"
#include "support/test.h"

static void hashes_and_shards_are_elasticsearchs(void **state UNUSED)
{
    static const struct {
        const char *value;
        int32_t hash;
        int of_five, of_six;
    } cases[] = {
        {"1", -126235597, 3, 5},
        {"42", 767888706, 1, 0},
        {"nike", -208785773, 2, 1},
        {"hello", -675079799, 1, 1},
        {"é", 1105794559, 4, 1},
        {"日本語", 1004281861, 1, 1},
        {"\xf0\x9f\x98\x80", 1443257913, 3, 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str value = str_from(cases[i].value);
        assert_int_equal(routing_hash(value), cases[i].hash);
        assert_int_equal(
            routing_shard((Routing){.shard_count = 5, .partition_size = 1}, value, STR_NONE),
            cases[i].of_five);
        assert_int_equal(
            routing_shard((Routing){.shard_count = 6, .partition_size = 1}, STR("other"), value),
            cases[i].of_six);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(hashes_and_shards_are_elasticsearchs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
