/* The same random documents in one shard and spread over several, for tests of merging. */
#pragma once
#include "search/shard_search.h"
#include "support/test.h"
#include "support/test_shard.h"

enum { WORLD_MOST_SHARDS = 6, WORLD_MAX_BUCKETS = 65536 };

typedef struct World {
    Task task;
    Rng rng;
    TestShard *whole, *parts[WORLD_MOST_SHARDS];
    size_t part_count;
} World;

/* With `mixed`, every other part maps some fields to other types and formats. */
void world_open(World *world, uint64_t seed, uint32_t docs, bool mixed);
/* Frees the shards alone. */
void world_drop_shards(World *world);
void world_close(World *world);

/* `body` is JSON with single quotes, which is easier to read here. */
const SearchRequest *world_request(Str body, Arena *arena);
/* A shard that fails gives a partial of its failure. */
SearchPartial world_search(const SearchRequest *request, const TestShard *shard, size_t position,
                           Arena *arena);
/* All that a reply takes from `partial`, with hits as their ranks and not their documents. */
bool world_render(World *world, const SearchRequest *request, const SearchPartial *partial,
                  JsonWriter *out, Error *err);
/* The same, which must succeed. */
const Json *world_answer(World *world, const SearchRequest *request, const SearchPartial *partial,
                         Arena *arena);
/* Sums may round differently in another order. */
void world_expect_same(const Json *a, const Json *b, Str body);
