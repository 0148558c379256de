/* A shard in memory, made from JSON documents, for running queries without the rest of a node. */
#pragma once
#include "query/matcher.h"
#include "segment/build/builder.h"

enum { TEST_SHARD_MAX_SEGMENTS = 8 };

typedef struct TestShard {
    Task task;
    ShardContext context;
    Mapping *mapping;
    View *view;
    SourceCodec *codec;
    SegmentBuilder *builder;
    uint32_t doc_count;
} TestShard;

/* These abort on failure. The index is called `things`, and a document's id is its number. */
TestShard *test_shard_create(const char *mappings);
void test_shard_add(TestShard *shard, Str source);
/* Makes a segment of the documents added since the last one. With `merged`, it is rewritten as a
 * merge would, which may give it more indexes. */
ViewSegment *test_shard_refresh(TestShard *shard, bool merged);
void test_shard_delete(TestShard *shard, ViewSegment *segment, uint32_t doc);
void test_shard_free(TestShard *shard);

/* The weight lives until the next call. */
const Weight *test_shard_bind(TestShard *shard, Str query, bool scored, Error *err);
/* A score for each document of the shard, or NO_FLOOR where it does not match. */
void test_shard_score_all(TestShard *shard, const Weight *weight, bool scored, float *scores);
