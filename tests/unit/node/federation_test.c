/* The order of shards across clusters, the ids that keep it, and the choice of round trips. */
#include "base/clock.h"
#include "node/search/federation/parties.h"
#include "support/test.h"

enum { CLUSTERS = 3 };

static void ties_go_by_shard_then_index_then_cluster(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    RollEntry near[] = {{STR("b"), 0}, {STR("b"), 1}};
    RollEntry far[] = {{STR("a"), 0}, {STR("b"), 0}, {STR("c"), 0}, {STR("c"), 1}};
    const ShardRoll *rolls[CLUSTERS] = {&(ShardRoll){near, 2, 2}, NULL, &(ShardRoll){far, 4, 4}};
    const ShardPlaces *places = shard_rolls_place(rolls, CLUSTERS, arena);

    Federation named = {.arena = arena, .keeper = STR("keeper")}, read = {.arena = arena};
    const Str aliases[CLUSTERS] = {STR(""), STR("down"), STR("far")};
    for (size_t i = 0; i < CLUSTERS; i++)
        vec_push(arena, &named.parties,
                 (Party){aliases[i], .is_absent = !rolls[i],
                         .pin = rolls[i] ? STR("pin") : STR_NONE, .places = places[i]});
    federation_name(&named);
    Error err;
    assert_ok(federation_read_id(&read, named.id, &err), err);

    const Party *parties = read.parties.items;
    assert_int_equal(read.parties.len, CLUSTERS);
    assert_true(parties[1].is_absent && parties[1].places.len == 0);
    assert_true(parties[0].places.len == 2 && parties[2].places.len == 4);
    assert_memory_equal(parties[0].places.items, ((uint32_t[]){1, 4}), 2 * sizeof(uint32_t));
    assert_memory_equal(parties[2].places.items, ((uint32_t[]){0, 2, 3, 5}), 4 * sizeof(uint32_t));
    for (size_t len = 0; len < named.id.len; len++) {
        assert_false(
            federation_read_id(&(Federation){.arena = arena}, str_slice(named.id, 0, len), &err));
        assert_int_equal(err.kind, ERR_ILLEGAL_ARGUMENT);
    }
    arena_free(arena);
}

static bool prefers_one(int64_t millis, int64_t megabytes, size_t hit_bytes, size_t from,
                        size_t size)
{
    return link_prefers_one_trip((LinkSpeed){millis * NANOS_PER_MILLI, megabytes * 1000000},
                                 (PageShare){from + size, hit_bytes, from, size, 2});
}

static void a_second_trip_is_for_hits_that_take_longer(void **state UNUSED)
{
    assert_true(prefers_one(100, 10, 1000, 0, 10));
    /* 500 hits before the first winner take 50 ms, and ten times as many 500 ms. */
    assert_true(prefers_one(100, 10, 1000, 1000, 10));
    assert_false(prefers_one(100, 10, 1000, 10000, 10));
    assert_true(prefers_one(100, 1000, 1000, 10000, 10));
    assert_false(prefers_one(10, 10, 1000, 1000, 10));
    /* Nobody waits for those after the last winner, but they are not free. */
    assert_true(prefers_one(100, 10, 100000, 0, 100));
    assert_false(prefers_one(1, 10, 100000, 0, 100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_by_shard_then_index_then_cluster),
        cmocka_unit_test(a_second_trip_is_for_hits_that_take_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
