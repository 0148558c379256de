/* Refresh, flush, forced merge and clearing caches: one action on every copy of some indices. */
#include "rest/indices/survey.h"
#include <inttypes.h>

static bool broadcast(RestCall *call, SurveyRequest request, Error *err)
{
    Survey survey;
    if (!rest_survey(call, INDICES_OPTIONS_DEFAULT, &request, &survey, err))
        return false;
    json_begin_object(&call->out);
    const Error *failure = put_survey_counts(&call->out, &survey);
    json_end_object(&call->out);
    if (failure)
        call->status = error_kind_status(failure->kind);
    return true;
}

/* Trawl keeps no query cache or request cache, and field data is a part of its segment. */
static bool clear_caches(RestCall *call, Error *err)
{
    return broadcast(call, (SurveyRequest){0}, err);
}

static bool refresh(RestCall *call, Error *err)
{
    return broadcast(call, (SurveyRequest){.steps = SURVEY_REFRESH}, err);
}

static bool flush(RestCall *call, Error *err)
{
    bool force = false, wait = true;
    if (!rest_param_bool(call, "force", &force, err) ||
        !rest_param_bool(call, "wait_if_ongoing", &wait, err))
        return false;
    if (force && !wait)
        return error_invalid_request(err, "wait_if_ongoing must be true for a force flush");
    return broadcast(call, (SurveyRequest){.steps = SURVEY_FLUSH}, err);
}

static bool force_merge(RestCall *call, Error *err)
{
    SurveyRequest request = {0};
    int64_t max_segments = -1;
    bool wait = true, flushes = true;
    if (!rest_param_int(call, "max_num_segments", &max_segments, err) ||
        !rest_param_bool(call, "flush", &flushes, err) ||
        !rest_param_bool(call, "only_expunge_deletes", &request.only_expunge_deletes, err) ||
        !rest_param_bool(call, "wait_for_completion", &wait, err))
        return false;
    if (!wait)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[wait_for_completion=false] is not supported");
    if (max_segments != -1 && (max_segments < 1 || max_segments > INT32_MAX))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[max_num_segments] must be at least 1, not [%" PRId64 "]", max_segments);
    if (max_segments != -1 && request.only_expunge_deletes)
        return error_invalid_request(err,
                                     "cannot set only_expunge_deletes and max_num_segments at the "
                                     "same time, those two parameters are mutually exclusive");
    request.steps = SURVEY_MERGE | (flushes ? SURVEY_FLUSH : 0);
    request.max_segments = (int)MAX(max_segments, 0);
    return broadcast(call, request, err);
}

#define CACHE_PARAMS "fielddata fields query request index " REST_INDICES_PARAMS
#define FLUSH_PARAMS "force wait_if_ongoing " REST_INDICES_PARAMS
#define MERGE_PARAMS \
    "max_num_segments only_expunge_deletes flush wait_for_completion " REST_INDICES_PARAMS

ROUTE_LIST(
    maintenance_routes,
    {HTTP_POST, "/_cache/clear", clear_caches, BODY_NONE, CACHE_PARAMS, NEED_MANAGE_INDEX},
    {HTTP_POST, "/{index}/_cache/clear", clear_caches, BODY_NONE, CACHE_PARAMS, NEED_MANAGE_INDEX},
    {HTTP_GET | HTTP_POST, "/_refresh", refresh, BODY_NONE, REST_INDICES_PARAMS,
     NEED_MAINTAIN_INDEX},
    {HTTP_GET | HTTP_POST, "/{index}/_refresh", refresh, BODY_NONE, REST_INDICES_PARAMS,
     NEED_MAINTAIN_INDEX},
    {HTTP_GET | HTTP_POST, "/_flush", flush, BODY_NONE, FLUSH_PARAMS, NEED_MAINTAIN_INDEX},
    {HTTP_GET | HTTP_POST, "/{index}/_flush", flush, BODY_NONE, FLUSH_PARAMS, NEED_MAINTAIN_INDEX},
    {HTTP_POST, "/_forcemerge", force_merge, BODY_NONE, MERGE_PARAMS, NEED_MAINTAIN_INDEX},
    {HTTP_POST, "/{index}/_forcemerge", force_merge, BODY_NONE, MERGE_PARAMS, NEED_MAINTAIN_INDEX});
