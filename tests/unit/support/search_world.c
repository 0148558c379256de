#include "support/search_world.h"
#include "search/response.h"
#include <math.h>

#define COMMON_FIELDS                                                                           \
    "'serial':{'type':'long'},'x':{'type':'double'},'few':{'type':'keyword'},"                  \
    "'tags':{'type':'keyword'},'ip':{'type':'ip'},'place':{'type':'geo_point'},"                \
    "'text':{'type':'text'},'name':{'type':'completion','contexts':[{'name':'kind',"            \
    "'type':'category','path':'few'}]},'parts':{'type':'nested','properties':{'size':{'type':'" \
    "long'}}}"

static const char *const mappings[] = {
    "{'properties':{'n':{'type':'integer'},'when':{'type':'date'}," COMMON_FIELDS "}}",
    "{'properties':{'n':{'type':'double'},'odd':{'type':'keyword'},'when':{'type':'date','locale':'"
    "fr',"
    "'format':'d MMMM yyyy HH:mm||epoch_millis||date'}," COMMON_FIELDS "}}"};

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
        "'place':[%u.5,%u.25],'text':'w%u w%u','name':'name %u','parts':[{'size':%u},{'size':%u}]}",
        serial, STR_ARG(n), r[6] % 50000 / 100.0, r[7] % 4, STR_ARG(tags),
        1700000000000ULL + r[8] * 1000ULL, r[9] % 3, r[10] % 9, r[9] % 90, r[10] % 60, r[7] % 4,
        r[11] % 9, r[4] % 30, r[11] % 20, r[2] % 20));
}

static void add_to(TestShard *shard, Str source, uint32_t segment_docs, Rng *rng)
{
    test_shard_add(shard, source);
    if (rng_below(rng, segment_docs) == 0 && shard->view->len + 1 < TEST_SHARD_MAX_SEGMENTS)
        test_shard_refresh(shard, false);
}

static TestShard *create_shard(World *world, size_t mapping)
{
    return test_shard_create(
        quoted(arena_copy_str(world->task.arena, str_from(mappings[mapping]))).ptr);
}

void world_open(World *world, uint64_t seed, uint32_t docs, bool mixed)
{
    *world = (World){.rng = {seed}};
    task_begin(&world->task, NULL, INT64_MAX);
    Rng *rng = &world->rng;
    world->whole = create_shard(world, 0);
    world->part_count = 3 + rng_below(rng, WORLD_MOST_SHARDS - 2);
    for (size_t i = 0; i < world->part_count; i++)
        world->parts[i] = create_shard(world, mixed && i % 2);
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

void world_drop_shards(World *world)
{
    if (!world->whole)
        return;
    test_shard_free(world->whole);
    for (size_t i = 0; i < world->part_count; i++)
        test_shard_free(world->parts[i]);
    world->whole = NULL;
}

void world_close(World *world)
{
    world_drop_shards(world);
    task_end(&world->task);
}

const SearchRequest *world_request(Str body, Arena *arena)
{
    Error err;
    SearchRequest *request = arena_new(arena, SearchRequest);
    const Json *json = json_parse(arena, quoted(arena_copy_str(arena, body)), &err);
    if (!json || !search_request_parse(arena, json, NULL, request, &err))
        fail_msg("%.*s: %s", STR_ARG(body), err.reason);
    return request;
}

SearchPartial world_search(const SearchRequest *request, const TestShard *shard, size_t position,
                           Arena *arena)
{
    Error err;
    SearchPartial partial;
    SearchShard *searched = arena_new(arena, SearchShard);
    searched->context = shard->context;
    searched->context.arena = arena;
    searched->context.shard = (int)position;
    searched->context.position = (uint32_t)position;
    SearchScope scope = {
        .request = request, .max_buckets = WORLD_MAX_BUCKETS, .node_id = STR("a node")};
    return shard_search(&scope, searched, &partial, &err) ? partial
                                                          : search_partial_of_failure(&err, arena);
}

static void put_hits(const SearchRequest *request, const SearchPartial *partial, Arena *arena,
                     JsonWriter *out)
{
    hits_open((HitsHead){.total = partial->total, .max_score = partial->max_score}, out);
    VEC_FOR_EACH(hit, &partial->hits) {
        json_string(out, arena_format(arena, "%u/%u %a", hit->shard, hit->doc, (double)hit->score));
        for (size_t i = 0; i < request->sort.len + (request->collapse != NULL); i++) {
            const SortValue *value = &hit->values[i];
            json_int(out, value->type);
            if (value->type == SORT_TERM)
                json_string(out, value->term);
            else if (value->type != SORT_NO_TERM)
                json_int(out, value->key);
        }
    }
    json_end_array(out);
    json_end_object(out);
}

bool world_render(World *world, const SearchRequest *request, const SearchPartial *partial,
                  JsonWriter *out, Error *err)
{
    Arena *arena = arena_create_child(world->task.arena);
    json_begin_object(out);
    json_put_bool(out, "timed_out", partial->timed_out);
    json_put_bool(out, "terminated_early", partial->terminated_early);
    search_put_shards(out, partial);
    put_hits(request, partial, arena, out);
    profile_put(out, &partial->profiles);
    bool ok = true;
    if (partial->suggest) {
        json_key(out, "suggest");
        SuggestOutput output = {.task = &world->task, .arena = arena, .fetch = &request->fetch};
        ok = suggesters_render(request->suggest, partial->suggest, &output, out, err);
    }
    if (ok && partial->aggs) {
        json_key(out, "aggregations");
        AggRenderOptions options = {
            .task = &world->task, .max_buckets = WORLD_MAX_BUCKETS, .typed_keys = true};
        ok = aggs_render(request->aggs, partial->aggs, &options, out, err);
    }
    json_end_object(out);
    arena_free(arena);
    return ok;
}

const Json *world_answer(World *world, const SearchRequest *request, const SearchPartial *partial,
                         Arena *arena)
{
    Error err;
    JsonWriter out = {0};
    assert_ok(world_render(world, request, partial, &out, &err), err);
    const Json *json = json_parse(arena, buf_str(&out.buf), &err);
    buf_free(&out.buf);
    assert_ok(json, err);
    return json;
}

static bool tokens_agree(const Json *a, const Json *b)
{
    if (a->type != b->type || a->span != b->span || !str_equals(a->key, b->key))
        return false;
    if (a->type == JSON_REAL)
        return fabs(a->real - b->real) <= 1e-9 * fmax(fabs(a->real), 1);
    return json_is_container(a) || str_equals(a->text, b->text);
}

void world_expect_same(const Json *a, const Json *b, Str body)
{
    for (size_t i = 0; i < a->span; i++) {
        if (!tokens_agree(a + i, b + i))
            fail_msg("%.*s\nat [%.*s]: %.*s\nis not %.*s", STR_ARG(body), STR_ARG(a[i].key),
                     (int)MIN(a[i].text.len, 600U), a[i].text.ptr, (int)MIN(b[i].text.len, 600U),
                     b[i].text.ptr);
    }
}
