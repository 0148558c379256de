/* Opening and closing a point in time. */
#include "node/search/federation/pins.h"
#include "rest/search/common.h"

/* The body's one member, or NULL in `member` if it has none. */
static bool read_only_member(RestCall *call, const char *name, const Json **member, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    JSON_FOR_EACH(other, body) {
        if (!json_key_is(other, name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown parameter [%.*s] in request body",
                             STR_ARG(other->key));
    }
    *member = json_get(body, name);
    return true;
}

static bool open_point(RestCall *call, Error *err)
{
    SearchTarget target;
    const Json *filter_json = NULL;
    const WrittenQuery *filter = NULL;
    int64_t keep_alive = -1;
    if (!search_target_read(call, &target, err) ||
        !rest_param_millis(call, "keep_alive", &keep_alive, err) ||
        !read_only_member(call, "index_filter", &filter_json, err) ||
        (filter_json && !(filter = written_query_parse(filter_json, call->arena, err))))
        return false;
    if (keep_alive < 0)
        return error_invalid_request(err, "[keep_alive] is not specified");
    target.allow_partial &= rest_param(call, "allow_partial_search_results").ptr != NULL;
    OpenedPoint point;
    if (!point_in_time_open_across(call->node, &target, filter, keep_alive, &call->task, &point,
                                   err))
        return false;
    json_begin_object(&call->out);
    json_put_string(&call->out, "id", point.id);
    search_put_shards(&call->out, &point.shards);
    clusters_put(&call->out, point.clusters);
    json_end_object(&call->out);
    return true;
}

static bool close_point(RestCall *call, Error *err)
{
    const Json *id = NULL;
    Freed freed = {0};
    if (!read_only_member(call, "id", &id, err))
        return false;
    if (!id || id->type != JSON_STRING)
        return error_invalid_request(err, "id is empty");
    return pins_close_across(call->node, PIN_POINT_IN_TIME, id->text, &freed, err) &&
           search_reply_freed(call, freed, freed.shards > 0);
}

ROUTE_LIST(point_in_time_routes,
           {HTTP_POST, "/{index}/_pit", open_point, BODY_OPTIONAL,
            "keep_alive routing preference allow_partial_search_results "
            "max_concurrent_shard_requests " REST_INDICES_PARAMS,
            NEED_READ},
           {HTTP_DELETE, "/_pit", close_point, BODY_REQUIRED, "", NEED_READ});
