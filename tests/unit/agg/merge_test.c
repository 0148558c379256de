/* One shard gives the same answer as many, in whatever groups their partials are merged.
 * A new aggregation type needs a row in merge_cases.h. */
#include "agg/agg.h"
#include "merge_cases.h"
#include "search/shard_search.h"
#include "support/test.h"
#include "support/test_shard.h"
#include <math.h>
#include <stdio.h>

enum { SEEDS = 3, MOST_SHARDS = 6, MAX_BUCKETS = 65536 };

static const char mappings[] =
    "{'properties':{'serial':{'type':'long'},'n':{'type':'integer'},'x':{'type':'double'},"
    "'few':{'type':'keyword'},'tags':{'type':'keyword'},'when':{'type':'date'},"
    "'ip':{'type':'ip'},'place':{'type':'geo_point'},'text':{'type':'text'},"
    "'parts':{'type':'nested','properties':{'size':{'type':'long'}}}}}";

/* Each case is tried alone and under these. */
static const char *const parents[] = {"'terms':{'field':'few'}",
                                      "'histogram':{'field':'n','interval':25}"};

typedef struct World {
    Task task;
    Rng rng;
    TestShard *whole, *parts[MOST_SHARDS];
    size_t part_count;
} World;

/* JSON is easier to read here with single quotes. */
static Str quoted(Str text)
{
    for (char *c = (char *)text.ptr; c < text.ptr + text.len; c++) {
        if (*c == '\'')
            *c = '"';
    }
    return text;
}

static Str random_document(Rng *rng, uint32_t serial, Arena *arena)
{
    uint32_t r[12];
    for (size_t i = 0; i < COUNT_OF(r); i++)
        r[i] = rng_below(rng, 1 << 20);
    Str n = r[0] % 5 ? arena_format(arena, "[%u]", r[1] % 100)
                     : arena_format(arena, r[0] % 2 ? "[]" : "[%u,%u]", r[1] % 100, r[2] % 100);
    Str tags = arena_format(arena, r[3] % 6 ? "['t%u','ü%u']" : "[]", r[4] % 40, r[5] % 7);
    return quoted(arena_format(
        arena,
        "{'serial':%u,'n':%.*s,'x':%.2f,'few':'f%u','tags':%.*s,'when':%llu,'ip':'10.%u.0.%u',"
        "'place':[%u.5,%u.25],'text':'w%u w%u','parts':[{'size':%u},{'size':%u}]}",
        serial, STR_ARG(n), r[6] % 50000 / 100.0, r[7] % 4, STR_ARG(tags),
        1700000000000ULL + r[8] * 1000ULL, r[9] % 3, r[10] % 9, r[9] % 90, r[10] % 60, r[7] % 4,
        r[11] % 9, r[11] % 20, r[2] % 20));
}

static void add_to(TestShard *shard, Str source, uint32_t segment_docs, Rng *rng)
{
    test_shard_add(shard, source);
    if (rng_below(rng, segment_docs) == 0 && shard->view->len + 1 < TEST_SHARD_MAX_SEGMENTS)
        test_shard_refresh(shard, false);
}

static void world_open(World *world, uint64_t seed)
{
    static const uint32_t sizes[SEEDS] = {9, 150, 1500};
    *world = (World){.rng = {seed}};
    task_begin(&world->task, NULL, INT64_MAX);
    Rng *rng = &world->rng;
    const char *mapping = quoted(arena_copy_str(world->task.arena, str_from(mappings))).ptr;
    uint32_t docs = sizes[seed % SEEDS];
    world->whole = test_shard_create(mapping);
    world->part_count = 3 + rng_below(rng, MOST_SHARDS - 2);
    for (size_t i = 0; i < world->part_count; i++)
        world->parts[i] = test_shard_create(mapping);
    for (uint32_t serial = 0; serial < docs; serial++) {
        Str source = random_document(rng, serial, world->task.arena);
        add_to(world->whole, source, docs / 2, rng);
        /* The last shard stays empty. */
        add_to(world->parts[rng_below(rng, (uint32_t)world->part_count - 1)], source, docs / 4,
               rng);
    }
    for (size_t i = 0; i <= world->part_count; i++) {
        TestShard *shard = i < world->part_count ? world->parts[i] : world->whole;
        if (shard->builder)
            test_shard_refresh(shard, false);
    }
}

static void world_close(World *world)
{
    test_shard_free(world->whole);
    for (size_t i = 0; i < world->part_count; i++)
        test_shard_free(world->parts[i]);
    task_end(&world->task);
}

/* Merges runs of neighbours, chosen at random or else all at once, until one partial is left. */
static AggPartial *merge_all(const Aggs *aggs, AggPartial **partials, size_t count, Rng *rng,
                             Arena *arena)
{
    while (count > 1) {
        size_t first = rng ? rng_below(rng, (uint32_t)count - 1) : 0;
        size_t len = rng ? 2 + rng_below(rng, (uint32_t)(count - first - 1)) : count;
        Error err;
        AggPartial *merged = agg_partials_merge(aggs, partials + first, len, arena, &err);
        assert_ok(merged, err);
        partials[first] = merged;
        memmove(partials + first + 1, partials + first + len,
                (count - first - len) * sizeof(void *));
        count -= len - 1;
    }
    return partials[0];
}

static const Json *answer(World *world, const SearchRequest *request, TestShard *const *shards,
                          size_t count, Rng *grouping, Arena *arena)
{
    Error err;
    AggPartial *partials[MOST_SHARDS] = {0};
    for (size_t i = 0; i < count; i++) {
        SearchShard *shard = arena_new(arena, SearchShard);
        SearchPartial partial;
        shard->context = shards[i]->context;
        shard->context.arena = arena;
        shard->context.position = (uint32_t)i;
        SearchScope scope = {.request = request, .max_buckets = MAX_BUCKETS};
        assert_ok(shard_search(&scope, shard, &partial, &err), err);
        partials[i] = partial.aggs;
    }
    JsonWriter out = {0};
    AggRenderOptions options = {.task = &world->task, .max_buckets = MAX_BUCKETS};
    assert_ok(aggs_render(request->aggs, merge_all(request->aggs, partials, count, grouping, arena),
                          &options, &out, &err),
              err);
    const Json *json = json_parse(arena, buf_str(&out.buf), &err);
    buf_free(&out.buf);
    assert_ok(json, err);
    return json;
}

/* Sums may round differently in another order. */
static bool tokens_agree(const Json *a, const Json *b)
{
    if (a->type != b->type || a->span != b->span || !str_equals(a->key, b->key))
        return false;
    if (a->type == JSON_REAL)
        return fabs(a->real - b->real) <= 1e-9 * fmax(fabs(a->real), 1);
    return json_is_container(a) || str_equals(a->text, b->text);
}

static void expect_same(const Json *a, const Json *b, Str body)
{
    for (size_t i = 0; i < a->span; i++) {
        if (!tokens_agree(a + i, b + i))
            fail_msg("%.*s\nat [%.*s]: %.*s\nis not %.*s", STR_ARG(body), STR_ARG(a[i].key),
                     (int)MIN(a[i].text.len, 600U), a[i].text.ptr, (int)MIN(b[i].text.len, 600U),
                     b[i].text.ptr);
    }
}

static void check_case(World *world, const MergeCase *item, const char *parent)
{
    Arena *arena = arena_create_child(world->task.arena);
    Str body = quoted(parent ? arena_format(arena, "{'size':0,'aggs':{'p':{%s,'aggs':{'a':{%s}}}}}",
                                            parent, item->body)
                             : arena_format(arena, "{'size':0,'aggs':{'a':{%s}}}", item->body));
    Error err;
    SearchRequest request;
    const Json *json = json_parse(arena, body, &err);
    if (!json || !search_request_parse(arena, json, NULL, &request, &err))
        fail_msg("%.*s: %s", STR_ARG(body), err.reason);
    const Json *expected =
        item->traits & DEPENDS_ON_SHARDS
            ? answer(world, &request, world->parts, world->part_count, NULL, arena)
            : answer(world, &request, &world->whole, 1, NULL, arena);
    expect_same(answer(world, &request, world->parts, world->part_count, &world->rng, arena),
                expected, body);
    arena_free(arena);
}

static void any_grouping_of_shards_equals_one_shard(UNUSED void **state)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        World world;
        world_open(&world, seed);
        for (const MergeCase *item = cases; item < cases + COUNT_OF(cases); item++) {
            check_case(&world, item, NULL);
            for (size_t i = 0; !(item->traits & TOP_ONLY) && i < COUNT_OF(parents); i++)
                check_case(&world, item, parents[i]);
        }
        world_close(&world);
    }
}

static bool has_case(const AggType *type)
{
    char key[80];
    snprintf(key, sizeof key, "'%s':{", type->name);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strstr(cases[i].body, key))
            return true;
    }
    return false;
}

static void every_type_has_a_case(UNUSED void **state)
{
    size_t count, lacking = 0;
    const AggType *const *types = agg_types(&count);
    for (size_t i = 0; i < count; i++) {
        if (!has_case(types[i]) && strcmp(types[i]->name, tried_elsewhere) != 0) {
            print_error("merge_cases.h has no row for [%s]\n", types[i]->name);
            lacking++;
        }
    }
    assert_int_equal(lacking, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_grouping_of_shards_equals_one_shard),
        cmocka_unit_test(every_type_has_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
