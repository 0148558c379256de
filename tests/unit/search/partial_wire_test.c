/* Partials that have crossed the wire give the answer of one node, however shards lie on nodes. */
#include "agg/buckets/list.h"
#include "search/partial_wire.h"
#include "segment/series_id.h"
#include "support/wire_cases.h"

enum { NODES = 3, EVERY_SHARD = (1 << WORLD_MOST_SHARDS) - 1 };

typedef struct Trial {
    Str body;
    const Json *expected;
    unsigned members[NODES];
    Str messages[NODES];
} Trial;

static SearchPartial decode(const SearchRequest *request, Str message, Arena *arena)
{
    Error err;
    SearchPartial partial;
    Buf frame = {0};
    buf_append_str(&frame, message);
    WireReader in = wire_reader(buf_str(&frame));
    assert_ok(search_partial_decode(request, WORLD_MOST_SHARDS, &in, arena, &partial, &err), err);
    assert_ptr_equal(in.at, in.end);
    memset(frame.data, 0xff, frame.len);
    buf_free(&frame);
    return partial;
}

static SearchPartial round_trip(World *world, const SearchRequest *request, SearchPartial partial,
                                Arena *arena)
{
    Error err;
    Buf out = {0};
    assert_ok(search_partial_encode(request, &partial, false, &world->task, &out, &err), err);
    return decode(request, buf_move_to_arena(&out, arena), arena);
}

static SearchPartial merge(const SearchRequest *request, SearchPartial a, SearchPartial b,
                           Arena *arena)
{
    Error err;
    SearchPartial merged;
    assert_ok(search_partials_merge(request, (SearchPartial[]){a, b}, 2, search_window(request),
                                    arena, &merged, &err),
              err);
    return merged;
}

/* The last node stands for another cluster's coordinator, which forwards what it has merged. */
static void coordinate(World *world, const Trial *trial, bool holds_shards)
{
    Arena *arena = arena_create_child(world->task.arena);
    const SearchRequest *request = world_request(trial->body, arena);
    SearchPartial own = holds_shards ? wire_search_node(world, request, trial->members[0], arena)
                                     : decode(request, trial->messages[0], arena);
    SearchPartial near = merge(request, decode(request, trial->messages[1], arena), own, arena);
    SearchPartial all = merge(request, round_trip(world, request, near, arena),
                              decode(request, trial->messages[2], arena), arena);
    world_expect_same(world_answer(world, request, &all, arena), trial->expected, trial->body);
    if (holds_shards) {
        all = merge(request, decode(request, trial->messages[2], arena),
                    wire_search_node(world, request, trial->members[0] | trial->members[1], arena),
                    arena);
        world_expect_same(world_answer(world, request, &all, arena), trial->expected, trial->body);
    }
    arena_free(arena);
}

static Trial prepare(World *world, size_t number, bool mixed)
{
    Arena *arena = world->task.arena;
    Trial trial = {.body = wire_case_body(number, arena)};
    Arena *scratch = arena_create_child(arena);
    const SearchRequest *request = world_request(trial.body, scratch);
    SearchPartial direct = wire_search_node(world, request, EVERY_SHARD, scratch);
    if (!mixed && (direct.failures.len > 0) != wire_case_fails(number))
        fail_msg("%.*s: %s", STR_ARG(trial.body),
                 direct.failures.len ? direct.failures.items[0]->reason : "no shard failed");
    trial.expected = world_answer(world, request, &direct, arena);
    arena_free(scratch);
    for (size_t shard = 0; shard < world->part_count; shard++)
        trial.members[rng_below(&world->rng, NODES)] |= 1U << shard;
    for (size_t node = 0; node < NODES; node++)
        trial.messages[node] = wire_encode_node(world, trial.body, trial.members[node], arena);
    return trial;
}

static void any_placement_of_shards_equals_one_node(UNUSED void **state)
{
    static const uint32_t sizes[] = {9, 40, 300, 900};
    for (uint64_t seed = 0; seed < COUNT_OF(sizes); seed++) {
        World world;
        world_open(&world, seed, sizes[seed], seed % 2);
        Trial *trials = arena_array(world.task.arena, Trial, wire_case_count());
        for (size_t i = 0; i < wire_case_count(); i++) {
            trials[i] = prepare(&world, i, seed % 2);
            coordinate(&world, &trials[i], true);
        }
        world_drop_shards(&world);
        for (size_t i = 0; i < wire_case_count(); i++)
            coordinate(&world, &trials[i], false);
        world_close(&world);
    }
}

static void every_type_has_a_wire_form(UNUSED void **state)
{
    size_t count;
    const AggType *const *types = agg_types(&count);
    for (size_t i = 0; i < count; i++) {
        if (!types[i]->transfer)
            fail_msg("[%s] has no `transfer`", types[i]->name);
    }
}

static void profiles_travel(UNUSED void **state)
{
    World world;
    world_open(&world, 1, 50, false);
    Arena *arena = world.task.arena;
    Str body = STR("{'profile':true,'query':{'match':{'text':'w1'}}}");
    const SearchRequest *request = world_request(body, arena);
    SearchPartial direct = wire_search_node(&world, request, EVERY_SHARD, arena);
    SearchPartial sent = round_trip(&world, request, direct, arena);
    assert_int_equal(sent.profiles.len, world.part_count);
    world_expect_same(world_answer(&world, request, &sent, arena),
                      world_answer(&world, request, &direct, arena), body);
    world_close(&world);
}

static void sorts_that_cannot_compare_are_refused_across_nodes(UNUSED void **state)
{
    World world;
    world_open(&world, 1, 50, true);
    Arena *arena = world.task.arena;
    Str body = STR("{'sort':[{'odd':{'unmapped_type':'long'}}]}");
    const SearchRequest *request = world_request(body, arena);
    SearchPartial merged,
        parts[] = {decode(request, wire_encode_node(&world, body, 1, arena), arena),
                   decode(request, wire_encode_node(&world, body, 2, arena), arena)};
    Error err;
    assert_false(search_partials_merge(request, parts, 2, 10, arena, &merged, &err));
    assert_non_null(strstr(err.reason, "incompatible sort types"));
    world_close(&world);
}

/* A test shard holds no time series, so this result is made by hand. */
static Str encode_series(World *world, const SearchRequest *request, Str name_and_key)
{
    Arena *arena = world->task.arena;
    char *term = arena_alloc(arena, TSID_LEN + name_and_key.len);
    memcpy(term + TSID_LEN, name_and_key.ptr, name_and_key.len);
    Bucket bucket = {.term = {term, TSID_LEN + name_and_key.len}, .doc_count = 7};
    BucketList list = {.items = &bucket, .len = 1, .keys = BUCKET_KEYS_TERM};
    SearchPartial partial = {.aggs = &(AggPartial){&(AggShape){0}, (void *[]){&list}}};
    Error err;
    Buf out = {0};
    assert_ok(search_partial_encode(request, &partial, false, &world->task, &out, &err), err);
    return buf_move_to_arena(&out, arena);
}

static void series_travel_with_their_dimensions(UNUSED void **state)
{
    World world;
    world_open(&world, 1, 9, false);
    Arena *arena = world.task.arena;
    const SearchRequest *request = world_request(STR("{'aggs':{'a':{'time_series':{}}}}"), arena);
    Str sound = encode_series(&world, request, STR("{k=v}\0{\"k\":\"v\"}"));
    SearchPartial partial = decode(request, sound, arena);
    assert_str_is(
        json_get(world_answer(&world, request, &partial, arena), "aggregations")->text,
        "{\"time_series#a\":{\"buckets\":{\"{k=v}\":{\"key\":{\"k\":\"v\"},\"doc_count\":7}}}}");
    assert_false(
        wire_try_bytes(&world, request, encode_series(&world, request, STR("{k=v}")), sound));
    assert_false(
        wire_try_bytes(&world, request, encode_series(&world, request, STR("\0{}}")), sound));
    world_close(&world);
}

static void damaged_bytes_are_refused_or_harmless(UNUSED void **state)
{
    enum { ROUNDS = 150 };
    World world;
    world_open(&world, 5, 30, true);
    size_t accepted = 0;
    for (size_t i = 0; i < wire_case_count(); i++) {
        Arena *arena = arena_create_child(world.task.arena);
        Str body = wire_case_body(i, arena),
            sound = wire_encode_node(&world, body, EVERY_SHARD, arena);
        const SearchRequest *request = world_request(body, arena);
        char *bytes = arena_alloc(arena, sound.len);
        for (size_t round = 0; round < ROUNDS; round++) {
            memcpy(bytes, sound.ptr, sound.len);
            uint64_t kept = rng_below(&world.rng, (uint32_t)(sound.len - sizeof kept));
            memcpy(bytes, &kept, sizeof kept);
            assert_false(wire_try_bytes(&world, request, (Str){bytes, sizeof kept + kept}, sound));
            memcpy(bytes, sound.ptr, sizeof kept);
            for (size_t changes = 1 + round % 3; changes > 0; changes--)
                bytes[rng_below(&world.rng, (uint32_t)sound.len)] ^=
                    (char)(1 << rng_below(&world.rng, 8));
            accepted += wire_try_bytes(&world, request, (Str){bytes, sound.len}, sound);
        }
        arena_free(arena);
    }
    /* Otherwise merging and rendering were hardly tried. */
    assert_true(accepted > wire_case_count() * ROUNDS / 10);
    world_close(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_placement_of_shards_equals_one_node),
        cmocka_unit_test(every_type_has_a_wire_form),
        cmocka_unit_test(profiles_travel),
        cmocka_unit_test(sorts_that_cannot_compare_are_refused_across_nodes),
        cmocka_unit_test(series_travel_with_their_dimensions),
        cmocka_unit_test(damaged_bytes_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
