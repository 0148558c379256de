/* `_search` and `_count`. */
#include "node/search/paging/scroll.h"
#include "rest/search/common.h"
#include "rest/search/template.h"
#include "rest/tasks/common.h"

static bool open_scroll(RestCall *call, const SearchTarget *target, ScrollSpec *spec,
                        SearchOutcome *page, Error *err)
{
    if (str_is(rest_param(call, "request_cache"), "true"))
        return error_invalid_request(err, "[request_cache] cannot be used in a scroll context");
    spec->target = *target;
    return rest_param_millis(call, "scroll", &spec->keep_alive_millis, err) &&
           scroll_open(call->node, spec, &call->task, call->arena, page, err);
}

static bool run_search(RestCall *call, const Json *body, Error *err)
{
    rest_list_call(call, CALL_SEARCH);
    const Json *overrides;
    SearchTarget target;
    ResponseStyle style;
    SearchOutcome outcome;
    if (!search_params_read(call, &overrides, err) || !search_target_read(call, &target, err) ||
        !search_style_read(call, &style, err))
        return false;
    if (rest_param(call, "scroll").ptr) {
        ScrollSpec spec = {
            .body = body, .overrides = overrides, .total_as_int = style.total_as_int};
        return open_scroll(call, &target, &spec, &outcome, err) &&
               search_reply(call, &outcome, style, false, err);
    }
    SearchRequest *request = arena_new(call->arena, SearchRequest);
    return search_request_parse(call->arena, body, overrides, request, err) &&
           search_style_apply(style, request, err) &&
           node_search_target(call->node, &target, request, &call->task, call->arena, &outcome,
                              err) &&
           search_reply(call, &outcome, style, target.allow_partial, err);
}

static bool search(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    return body && run_search(call, body, err);
}

static bool search_by_template(RestCall *call, Error *err)
{
    SearchTemplate template;
    const Json *body = rest_body(call, err);
    return body && search_template_read(call, body, &template, err) &&
           (body = search_template_render(call, &template, err)) && run_search(call, body, err);
}

static bool count(RestCall *call, Error *err)
{
    SearchOutcome outcome;
    if (!search_count(call, &outcome, err))
        return false;
    if (search_has_failed(&outcome, true)) {
        call->status = search_write_failure(&outcome, &call->out);
        return true;
    }
    json_begin_object(&call->out);
    json_put_int(&call->out, "count", outcome.partial.total);
    if (outcome.request->terminate_after)
        json_put_bool(&call->out, "terminated_early", outcome.partial.terminated_early);
    search_put_shards(&call->out, &outcome.partial);
    clusters_put(&call->out, outcome.clusters);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(search_routes,
           {HTTP_GET | HTTP_POST, "/_search", search, BODY_OPTIONAL, SEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_search", search, BODY_OPTIONAL, SEARCH_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/_search/template", search_by_template, BODY_REQUIRED,
            "profile " SEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_search/template", search_by_template, BODY_REQUIRED,
            "profile " SEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/_count", count, BODY_OPTIONAL, "min_score " COUNT_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_count", count, BODY_OPTIONAL,
            "min_score " COUNT_PARAMS, NEED_READ});
