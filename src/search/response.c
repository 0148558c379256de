#include "search/response.h"
#include "base/clock.h"
#include <math.h>

struct SearchResponse {
    SearchOutcome outcome;
    ResponseStyle style;
    Task *task;
    HitWriter *hits;
    JsonWriter aggs;
    bool started;
    size_t next_hit;
};

static bool same_failure(const Error *a, const Error *b)
{
    return a->kind == b->kind && strcmp(a->index, b->index) == 0 &&
           strcmp(a->reason, b->reason) == 0;
}

/* Shards of one index that failed alike are reported once. */
static bool repeats_previous(const SearchPartial *partial, size_t at)
{
    return at > 0 && same_failure(partial->failures.items[at - 1], partial->failures.items[at]);
}

static void put_shard_failures(JsonWriter *out, const char *key, const SearchPartial *partial)
{
    json_put_array(out, key);
    for (size_t i = 0; i < partial->failures.len; i++) {
        const Error *failure = partial->failures.items[i];
        if (repeats_previous(partial, i))
            continue;
        json_begin_object(out);
        json_put_int(out, "shard", failure->shard);
        json_put_text(out, "index", failure->index);
        json_put_object(out, "reason");
        json_error_members(out, failure);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_array(out);
}

void search_put_shards(JsonWriter *out, const SearchPartial *partial)
{
    json_put_object(out, "_shards");
    json_put_int(out, "total", partial->shards);
    json_put_int(out, "successful", partial->shards - (int64_t)partial->failures.len);
    json_put_int(out, "skipped", 0);
    json_put_int(out, "failed", (int64_t)partial->failures.len);
    if (partial->failures.len)
        put_shard_failures(out, "failures", partial);
    json_end_object(out);
}

int search_put_failure(JsonWriter *out, const SearchPartial *partial)
{
    const Error *first = partial->failures.items[0];
    int status = error_kind_status(first->kind);
    json_put_object(out, "error");
    json_put_array(out, "root_cause");
    for (size_t i = 0; i < partial->failures.len; i++) {
        const Error *failure = partial->failures.items[i];
        if (error_kind_status(failure->kind) >= 500)
            status = MAX(status, error_kind_status(failure->kind));
        if (repeats_previous(partial, i))
            continue;
        json_begin_object(out);
        json_error_members(out, failure);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_text(out, "type", "search_phase_execution_exception");
    json_put_text(out, "reason",
                  partial->failures.len == partial->shards ? "all shards failed"
                                                           : "Partial shards failure");
    json_put_text(out, "phase", "query");
    json_put_bool(out, "grouped", true);
    put_shard_failures(out, "failed_shards", partial);
    json_put_object(out, "caused_by");
    json_error_members(out, first);
    json_end_object(out);
    json_end_object(out);
    return status;
}

static void free_aggs(void *aggs)
{
    buf_free(aggs);
}

SearchResponse *search_response_create(const SearchOutcome *outcome, ResponseStyle style,
                                       Task *task, Arena *arena, Error *err)
{
    const SearchRequest *request = outcome->request;
    SearchResponse *response = arena_new(arena, SearchResponse);
    *response = (SearchResponse){
        .outcome = *outcome, .style = style, .task = task, .next_hit = (size_t)request->from};
    if (outcome->partial.hits.len > response->next_hit)
        response->hits = hit_writer_create(&request->fetch, arena);
    if (!outcome->partial.aggs)
        return response;
    response->aggs.buf.budget = &task->budget;
    arena_defer(arena, free_aggs, &response->aggs.buf);
    AggRenderOptions options = {
        .task = task, .max_buckets = outcome->max_buckets, .typed_keys = style.typed_keys};
    return aggs_render(request->aggs, outcome->partial.aggs, &options, &response->aggs, err)
               ? response
               : NULL;
}

static void put_total(const SearchResponse *response, JsonWriter *out)
{
    int64_t limit = response->outcome.request->count_up_to, total = response->outcome.partial.total;
    if (response->style.total_as_int) {
        json_put_int(out, "total", MIN(total, limit));
    } else if (limit != TOTAL_UNTRACKED) {
        json_put_object(out, "total");
        json_put_int(out, "value", MIN(total, limit));
        json_put_text(out, "relation", total > limit ? "gte" : "eq");
        json_end_object(out);
    }
}

static void write_head(const SearchResponse *response, JsonWriter *out)
{
    const SearchOutcome *outcome = &response->outcome;
    if (outcome->scroll_id.len)
        json_put_string(out, "_scroll_id", outcome->scroll_id);
    json_put_int(out, "took", (clock_nanos() - outcome->start_nanos) / NANOS_PER_MILLI);
    json_put_bool(out, "timed_out", outcome->partial.timed_out);
    search_put_shards(out, &outcome->partial);
    json_put_object(out, "hits");
    put_total(response, out);
    json_key(out, "max_score");
    if (isnan(outcome->partial.max_score))
        json_null(out);
    else
        json_float(out, outcome->partial.max_score);
    json_put_array(out, "hits");
}

bool search_response_write(SearchResponse *response, JsonWriter *out, size_t limit, bool *done,
                           Error *err)
{
    const SearchOutcome *outcome = &response->outcome;
    if (!response->started)
        write_head(response, out);
    response->started = true;
    *done = false;
    for (; response->next_hit < outcome->partial.hits.len; response->next_hit++) {
        if (out->buf.len >= limit)
            return true;
        const Hit *hit = &outcome->partial.hits.items[response->next_hit];
        const SearchShard *shard = &outcome->shards[hit->shard];
        json_begin_object(out);
        if (!task_check(response->task, err) ||
            !hit_write(response->hits, &shard->fetch, hit, out, err))
            return false;
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    if (outcome->partial.aggs) {
        json_key(out, "aggregations");
        json_raw(out, buf_str(&response->aggs.buf));
    }
    *done = true;
    return true;
}
