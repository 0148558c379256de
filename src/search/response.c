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
    clusters_put(out, outcome->clusters);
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

static void put_profile(const SearchOutcome *outcome, JsonWriter *out)
{
    json_put_object(out, "profile");
    profile_put(out, &outcome->partial.profiles);
    clusters_put_profile(out, outcome->clusters);
    json_end_object(out);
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
        put_profile(outcome, out);
    return !outcome->deliver || outcome->deliver(outcome->recipient, err);
}
