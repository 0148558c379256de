#include "support/test_shard.h"
#include "base/memory.h"
#include "mapping/document.h"
#include "segment/build/merger.h"
#include <stdio.h>

static void require(bool ok, const Error *err)
{
    if (!ok) {
        fprintf(stderr, "test shard: %s\n", err->reason);
        abort();
    }
}

TestShard *test_shard_create(const char *mappings)
{
    Error err;
    TestShard *shard = memory_new(TestShard);
    task_begin(&shard->task, NULL, INT64_MAX);
    const Json *json = json_parse(shard->task.arena, str_from(mappings), &err);
    require(json && (shard->mapping = mapping_merge(NULL, json, NULL, &err)), &err);
    shard->view = memory_zeroed(sizeof(View) + TEST_SHARD_MAX_SEGMENTS * sizeof(ViewSegment));
    shard->codec = source_codec_create();
    shard->context = (ShardContext){.task = &shard->task,
                                    .arena = arena_create_child(shard->task.arena),
                                    .index_name = STR("things"),
                                    .mapping = shard->mapping,
                                    .view = shard->view};
    return shard;
}

void test_shard_add(TestShard *shard, Str source)
{
    Arena *arena = shard->context.arena;
    arena_reset(arena);
    char *padded = memcpy(arena_alloc(arena, source.len + JSON_PADDING), source.ptr, source.len);
    Document document = {.id = arena_format(arena, "%u", shard->doc_count),
                         .source = {padded, source.len}};
    Error err = {.reason = "the document has an unmapped field"};
    Str update;
    require(document_parse(shard->mapping, arena, &document, &update, &err) == PARSE_DONE, &err);
    if (!shard->builder)
        shard->builder = segment_builder_create(shard->codec);
    uint32_t doc = segment_builder_add(shard->builder, &document);
    segment_builder_stamp(shard->builder, doc, (DocStamp){shard->doc_count++, 1, 1});
}

ViewSegment *test_shard_refresh(TestShard *shard, bool merged)
{
    Error err;
    Segment *segment = segment_builder_finish(shard->builder, NULL, &err);
    require(segment != NULL, &err);
    segment_builder_free(shard->builder);
    shard->builder = NULL;
    if (merged) {
        _Atomic bool cancelled = false;
        MergeInput input = {segment, NULL};
        Segment *rewritten = segment_merge(&input, 1, shard->codec, NULL, &cancelled, &err);
        require(rewritten != NULL, &err);
        segment_release(segment);
        segment = rewritten;
    }
    uint32_t count = segment_doc_count(segment);
    ViewSegment *added = &shard->view->items[shard->view->len++];
    *added = (ViewSegment){segment, count, count, shard->doc_count - count, .live = NULL};
    return added;
}

void test_shard_delete(TestShard *shard, ViewSegment *segment, uint32_t doc)
{
    WindowBits *live = (WindowBits *)segment->live;
    if (!live) {
        live = arena_array(shard->task.arena, WindowBits, window_count(segment->doc_count));
        for (uint32_t window = 0; window < window_count(segment->doc_count); window++)
            view_live_window(segment, window, &live[window]);
        segment->live = live;
    }
    window_remove(&live[window_of(doc)], window_offset(doc));
    segment->live_count--;
}

void test_shard_free(TestShard *shard)
{
    task_end(&shard->task);
    VEC_FOR_EACH(item, shard->view)
        segment_release(item->segment);
    free(shard->view);
    source_codec_free(shard->codec);
    mapping_release(shard->mapping);
    free(shard);
}

const Weight *test_shard_bind(TestShard *shard, Str query, bool scored, Error *err)
{
    Arena *arena = shard->context.arena;
    arena_reset(arena);
    const Json *json = json_parse(arena, query, err);
    const Query *parsed = json ? query_parse(arena, json, err) : NULL;
    return parsed ? query_bind(parsed, &shard->context, scored, err) : NULL;
}

void test_shard_score_all(TestShard *shard, const Weight *weight, bool scored, float *scores)
{
    for (uint32_t doc = 0; doc < shard->doc_count; doc++)
        scores[doc] = NO_FLOOR;
    VEC_FOR_EACH(segment, shard->view) {
        Error err;
        Matcher *matcher = weight_matcher(weight, segment, shard->context.arena, &err);
        require(matcher != NULL, &err);
        for (uint32_t window = matcher_next_window(matcher, 0); window != NO_WINDOW;
             window = matcher_next_window(matcher, window + 1)) {
            WindowBits docs;
            float found[WINDOW_DOCS] = {0};
            view_live_window(segment, window, &docs);
            matcher_match(matcher, window, &docs);
            if (scored)
                matcher_score(matcher, window, &docs, found);
            WINDOW_FOR_EACH(offset, &docs)
                scores[segment->base + window_base(window) + offset] = found[offset];
        }
        require(segment_check(segment->segment, &err), &err);
    }
}
