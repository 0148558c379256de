#include "search/response.h"
#include "base/clock.h"
#include "fetch/late_hits.h"

struct SearchResponse {
    SearchOutcome outcome;
    ResponseStyle style;
    Task *task;
    Arena *arena;
    JsonWriter aggs, suggest;
    LateHits *late_hits; /* Within `aggs`. */
    bool started, hits_are_closed;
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

static void free_buf(void *buf)
{
    buf_free(buf);
}

static bool render_suggest(SearchResponse *response, Error *err)
{
    const SearchOutcome *outcome = &response->outcome;
    response->suggest.buf.budget = &response->task->budget;
    arena_defer(response->arena, free_buf, &response->suggest.buf);
    SuggestOutput output = {response->task, response->arena, response->style.typed_keys,
                            response->style.total_as_int, &outcome->request->fetch};
    return suggesters_render(outcome->request->suggest, outcome->partial.suggest, &output,
                             &response->suggest, err);
}

SearchResponse *search_response_create(const SearchOutcome *outcome, ResponseStyle style,
                                       Task *task, Arena *arena, Error *err)
{
    const SearchRequest *request = outcome->request;
    SearchResponse *response = arena_new(arena, SearchResponse);
    *response = (SearchResponse){.outcome = *outcome,
                                 .style = style,
                                 .task = task,
                                 .arena = arena,
                                 .next_hit = (size_t)request->from};
    if (outcome->partial.suggest && !render_suggest(response, err))
        return NULL;
    if (!outcome->partial.aggs)
        return response;
    response->aggs.buf.budget = &task->budget;
    arena_defer(arena, free_buf, &response->aggs.buf);
    response->late_hits = late_hits_create(style.total_as_int, arena);
    AggRenderOptions options = {.task = task,
                                .max_buckets = outcome->max_buckets,
                                .typed_keys = style.typed_keys,
                                .total_as_int = style.total_as_int,
                                .late_hits = response->late_hits};
    return aggs_render(request->aggs, outcome->partial.aggs, &options, &response->aggs, err)
               ? response
               : NULL;
}

static void open_hits(const SearchResponse *response, JsonWriter *out)
{
    const SearchPartial *partial = &response->outcome.partial;
    int64_t limit = response->outcome.request->count_up_to;
    hits_open((HitsHead){.total = MIN(partial->total, limit),
                         .is_lower_bound = partial->total > limit,
                         .total_as_int = response->style.total_as_int,
                         .max_score = partial->max_score},
              out);
}

static void write_head(const SearchResponse *response, JsonWriter *out)
{
    const SearchOutcome *outcome = &response->outcome;
    if (outcome->scroll_id.len)
        json_put_string(out, "_scroll_id", outcome->scroll_id);
    if (outcome->request->point_in_time.id.ptr)
        json_put_string(out, "pit_id", outcome->request->point_in_time.id);
    json_put_int(out, "took", (clock_nanos() - outcome->start_nanos) / NANOS_PER_MILLI);
    json_put_bool(out, "timed_out", outcome->partial.timed_out);
    if (outcome->request->terminate_after)
        json_put_bool(out, "terminated_early", outcome->partial.terminated_early);
    search_put_shards(out, &outcome->partial);
    open_hits(response, out);
}

static bool write_hits(SearchResponse *response, JsonWriter *out, size_t limit, Error *err)
{
    const SearchOutcome *outcome = &response->outcome;
    while (response->next_hit < outcome->partial.hits.len) {
        bool is_whole;
        if (out->buf.len >= limit)
            return true;
        if (!outcome->write_hit(outcome->hits, out, &is_whole, err))
            return false;
        response->next_hit += is_whole;
    }
    json_end_array(out);
    json_end_object(out);
    if (outcome->partial.aggs)
        json_key(out, "aggregations");
    response->hits_are_closed = true;
    return true;
}

bool search_response_write(SearchResponse *response, JsonWriter *out, size_t limit, bool *done,
                           Error *err)
{
    const SearchOutcome *outcome = &response->outcome;
    if (!response->started)
        write_head(response, out);
    response->started = true;
    if (!response->hits_are_closed && !write_hits(response, out, limit, err))
        return false;
    *done = response->hits_are_closed;
    if (*done && outcome->partial.aggs &&
        !late_hits_write(response->late_hits, buf_str(&response->aggs.buf), out, limit, done, err))
        return false;
    /* The chunk is charged by now, and must fit the budget before it is queued. */
    if (out->buf.len >= limit && !task_check(response->task, err))
        return false;
    if (!*done)
        return true;
    if (outcome->partial.suggest) {
        json_key(out, "suggest");
        json_raw(out, buf_str(&response->suggest.buf));
    }
    if (outcome->request->profile)
        profile_put(out, &outcome->partial.profiles);
    return !outcome->deliver || outcome->deliver(outcome->recipient, err);
}
