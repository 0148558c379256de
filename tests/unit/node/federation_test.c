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

static size_t lead(int64_t millis, int64_t megabytes, size_t ranked, size_t hit_bytes)
{
    return link_lead((LinkSpeed){millis * NANOS_PER_MILLI, megabytes * 1000000}, ranked, hit_bytes);
}

static void a_lead_takes_no_longer_than_a_round_trip(void **state UNUSED)
{
    /* This link carries about 1,000 of these hits in a round trip. */
    assert_int_equal(lead(100, 10, 900, 1000), 900);
    assert_in_range(lead(100, 10, 1100, 1000), 750, 850);
    assert_int_equal(lead(100, 10, 10000, 1000), lead(100, 10, 1100, 1000));
    assert_int_equal(lead(100, 1000, 10000, 1000), 10000);
    assert_int_equal(lead(1, 10, 100, 100000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_by_shard_then_index_then_cluster),
        cmocka_unit_test(a_lead_takes_no_longer_than_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
