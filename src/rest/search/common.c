#include "rest/search/common.h"
#include "node/search/fetch_window.h"
#include "rest/tasks/common.h"
#include "json/compose.h"
#include <inttypes.h>

static void put_params(const RestCall *call, const char *names, JsonWriter *out)
{
    for (Str rest = str_from(names), name; str_split_next(&rest, ' ', &name);) {
        VEC_FOR_EACH(param, &call->request->params) {
            if (!str_equals(param->name, name))
                continue;
            json_key_str(out, name);
            json_string(out, param->value.len ? param->value : STR("true"));
            break;
        }
    }
}

static void put_query(const RestCall *call, JsonWriter *out)
{
    Str query = rest_param(call, "q"), field = rest_param(call, "df");
    if (!query.ptr)
        return;
    json_put_object(out, "query");
    json_put_object(out, "query_string");
    json_put_string(out, "query", query);
    if (field.ptr)
        json_put_string(out, "default_field", field);
    put_params(call, "analyzer analyze_wildcard default_operator lenient", out);
    json_end_object(out);
    json_end_object(out);
}

static void put_sort(const RestCall *call, JsonWriter *out)
{
    StrList keys = rest_param_list(call, "sort");
    if (keys.len == 0)
        return;
    json_put_array(out, "sort");
    VEC_FOR_EACH(key, &keys) {
        size_t colon = str_find_last(*key, ':');
        if (colon == STR_NOT_FOUND) {
            json_string(out, *key);
            continue;
        }
        json_begin_object(out);
        json_key_str(out, str_slice(*key, 0, colon));
        json_string(out, str_skip(*key, colon + 1));
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_source(const RestCall *call, JsonWriter *out)
{
    SourceFilter filter;
    if (rest_param(call, "stored_fields").ptr)
        json_put_strings(out, "stored_fields", rest_param_list(call, "stored_fields"));
    if (rest_param(call, "docvalue_fields").ptr)
        json_put_strings(out, "docvalue_fields", rest_param_list(call, "docvalue_fields"));
    if (!rest_param_source(call, &filter))
        return;
    if (filter.hidden) {
        json_put_bool(out, "_source", false);
        return;
    }
    json_put_object(out, "_source");
    json_put_strings(out, "includes", filter.includes);
    json_put_strings(out, "excludes", filter.excludes);
    json_end_object(out);
}

static void put_suggest(const RestCall *call, JsonWriter *out)
{
    Str field = rest_param(call, "suggest_field"), text = rest_param(call, "suggest_text");
    Str mode = rest_param(call, "suggest_mode"), size = rest_param(call, "suggest_size");
    if (!field.ptr && !text.ptr && !mode.ptr && !size.ptr)
        return;
    json_put_object(out, "suggest");
    json_key_str(out, field);
    json_begin_object(out);
    if (text.ptr || rest_param(call, "q").ptr)
        json_put_string(out, "text", text.ptr ? text : rest_param(call, "q"));
    json_put_object(out, "term");
    json_put_string(out, "field", field);
    if (mode.ptr)
        json_put_string(out, "suggest_mode", mode);
    if (size.ptr)
        json_put_string(out, "size", size);
    json_end_object(out);
    json_end_object(out);
    json_end_object(out);
}

bool search_params_read(RestCall *call, const Json **overrides, Error *err)
{
    *overrides = NULL;
    if (call->request->params.len == 0)
        return true;
    JsonWriter out = {0};
    json_begin_object(&out);
    put_params(call,
               "from size track_total_hits track_scores version seq_no_primary_term timeout "
               "explain include_named_queries_score terminate_after min_score",
               &out);
    put_query(call, &out);
    if (rest_param(call, "stats").ptr)
        json_put_strings(&out, "stats", rest_param_list(call, "stats"));
    put_sort(call, &out);
    put_suggest(call, &out);
    put_source(call, &out);
    json_end_object(&out);
    bool ok = str_is(buf_str(&out.buf), "{}") ||
              (*overrides = json_parse(call->arena, buf_str(&out.buf), err));
    buf_free(&out.buf);
    return ok;
}

bool search_style_read(const RestCall *call, ResponseStyle *style, Error *err)
{
    *style = (ResponseStyle){0};
    return rest_param_bool(call, "typed_keys", &style->typed_keys, err) &&
           rest_param_bool(call, "rest_total_hits_as_int", &style->total_as_int, err);
}

bool search_style_apply(ResponseStyle style, SearchRequest *request, Error *err)
{
    request->total_as_int = style.total_as_int;
    if (!style.total_as_int)
        return true;
    if (!request->count_given)
        request->count_up_to = TOTAL_EXACT;
    return request->count_up_to == TOTAL_EXACT || request->count_up_to == TOTAL_UNTRACKED ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[rest_total_hits_as_int] cannot be used if the tracking of total hits is not "
                     "accurate, got %" PRId64,
                     request->count_up_to);
}

bool search_query_read(RestCall *call, const Json *body, SearchRequest *request, Error *err)
{
    JSON_FOR_EACH(member, body) {
        if (!json_key_is(member, "query"))
            return error_set(err, ERR_PARSING, "request does not support [%.*s]",
                             STR_ARG(member->key));
    }
    const Json *overrides;
    return search_params_read(call, &overrides, err) &&
           search_request_parse(call->arena, body, overrides, request, err);
}

bool search_type_read(Str search_type, SearchTarget *target, Error *err)
{
    target->shares_statistics = str_is(search_type, "dfs_query_then_fetch");
    return !search_type.ptr || target->shares_statistics ||
           str_is(search_type, "query_then_fetch") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "No search type for [%.*s]", STR_ARG(search_type));
}

/* These tune a fan-out across nodes, and cannot change an answer. */
static bool check_hints(const RestCall *call, Error *err)
{
    static const struct {
        const char *param, *name_in_error;
        int least;
    } hints[] = {{"batched_reduce_size", "batchedReduceSize", 2},
                 {"pre_filter_shard_size", "preFilterShardSize", 1},
                 {"max_concurrent_shard_requests", "maxConcurrentShardRequests", 1},
                 {"max_concurrent_searches", "maxConcurrentSearchRequests", 1}};
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        int64_t value = hints[i].least;
        if (!rest_param_int(call, hints[i].param, &value, err))
            return false;
        if (value < hints[i].least)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s must be >= %d", hints[i].name_in_error,
                             hints[i].least);
    }
    return true;
}

bool search_target_read(const RestCall *call, SearchTarget *target, Error *err)
{
    *target = (SearchTarget){
        .indices = rest_param_list(call, "index"),
        .options = INDICES_OPTIONS_DEFAULT,
        .routing = rest_param_list(call, "routing"),
        .preference = rest_param(call, "preference"),
        .allow_partial = true,
    };
    bool minimizes = false;
    if (!rest_param_bool(call, "ccs_minimize_roundtrips", &minimizes, err))
        return false;
    if (rest_param(call, "ccs_minimize_roundtrips").ptr)
        target->round_trips = minimizes ? TRIPS_ONE : TRIPS_TWO;
    return check_hints(call, err) && rest_param_indices_options(call, &target->options, err) &&
           rest_param_bool(call, "allow_partial_search_results", &target->allow_partial, err) &&
           search_type_read(rest_param(call, "search_type"), target, err);
}

bool search_count(RestCall *call, SearchOutcome *outcome, Error *err)
{
    rest_list_call(call, CALL_SEARCH);
    const Json *body = rest_body(call, err);
    SearchTarget target;
    SearchRequest *request = arena_new(call->arena, SearchRequest);
    if (!body || !search_target_read(call, &target, err) ||
        !search_query_read(call, body, request, err))
        return false;
    request->size = 0;
    request->count_up_to = TOTAL_EXACT;
    return node_search_target(call->node, &target, request, &call->task, call->arena, outcome, err);
}

bool search_has_failed(const SearchOutcome *outcome, bool allow_partial)
{
    if (outcome->clusters)
        return outcome->clusters->fail_search;
    size_t failures = outcome->partial.failures.len;
    return failures && (!allow_partial || failures == outcome->partial.shards);
}

bool search_check_time(const SearchOutcome *outcome, bool allow_partial, Error *err)
{
    return !outcome->partial.timed_out || allow_partial ||
           error_set(err, ERR_TIMEOUT, "Time exceeded");
}

int search_write_failure(const SearchOutcome *outcome, JsonWriter *out)
{
    json_begin_object(out);
    int status = search_put_failure(out, &outcome->partial);
    json_put_int(out, "status", status);
    json_end_object(out);
    return status;
}

static bool produce(RestCall *call, void *response, bool *done, Error *err)
{
    if (!search_response_write(response, &call->out, node_chunk_bytes(call->node), done, err))
        return false;
    if (*done)
        json_end_object(&call->out);
    return true;
}

bool search_reply(RestCall *call, const SearchOutcome *outcome, ResponseStyle style,
                  bool allow_partial, Error *err)
{
    if (search_has_failed(outcome, allow_partial)) {
        call->status = search_write_failure(outcome, &call->out);
        return true;
    }
    if (!search_check_time(outcome, allow_partial, err))
        return false;
    json_begin_object(&call->out);
    call->produce = produce;
    call->produce_state = search_response_create(outcome, style, &call->task, call->arena, err);
    return call->produce_state != NULL;
}

bool search_reply_freed(RestCall *call, Freed freed, bool found)
{
    call->status = found ? 200 : 404;
    json_begin_object(&call->out);
    json_put_bool(&call->out, "succeeded", !freed.is_partial);
    json_put_int(&call->out, "num_freed", (int64_t)freed.shards);
    json_end_object(&call->out);
    return true;
}
