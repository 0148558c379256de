/* `_connector/_sync_job`. */
#include "connector/jobs/progress.h"
#include "connector/jobs/requests.h"
#include "connector/record/updates.h"
#include "rest/connectors/common.h"

enum { DEFAULT_WAIT_MILLIS = 30000 };

static bool post_job(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    Str id = record_new_id(call->arena);
    if (!body || !job_submit(call->node, body, id, err))
        return false;
    call->status = 201;
    return rest_record_result(call, NULL, id);
}

static bool update_job(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    return body &&
           job_update(call->node, rest_param(call, "id"), rest_param(call, "part"), body, err) &&
           rest_record_result(call, "updated", STR_NONE);
}

static bool get_job(RestCall *call, Error *err)
{
    call->reads_only = true;
    bool waits = false;
    int64_t timeout = DEFAULT_WAIT_MILLIS;
    if (!rest_param_bool(call, "wait_for_completion", &waits, err) ||
        !rest_param_millis(call, "timeout", &timeout, err))
        return false;
    timeout = !waits ? 0 : timeout < 0 ? INT64_MAX : timeout;
    const Json *job = job_await(call->node, rest_param(call, "id"), timeout, &call->task, err);
    if (job)
        jobs_write(call->node, (JobList){&job, 1, 1}, call->arena, &call->out);
    return job != NULL;
}

static bool read_choices(RestCall *call, const char *name, const char *const *choices,
                         StrList *given, Error *err)
{
    *given = rest_param_list(call, name);
    VEC_FOR_EACH(item, given)
        if (!shape_check_choice(name, choices, *item, err))
            return false;
    return true;
}

static bool list_jobs(RestCall *call, Error *err)
{
    StrList statuses, types;
    Str connector_id = rest_param(call, "connector_id");
    if (!read_choices(call, "status", job_status_names, &statuses, err) ||
        !read_choices(call, "job_type", job_type_names, &types, err))
        return false;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    JobList all = jobs_in_order(state, false, call->arena), found = {0};
    for (size_t i = all.len; i-- > 0;) {
        const Json *job = all.items[i];
        if ((!connector_id.len || str_equals(connector_id, job_connector_id(job))) &&
            rest_filter_passes(statuses, json_get_text(job, "status")) &&
            rest_filter_passes(types, json_get_text(job, "job_type")))
            vec_push(call->arena, &found, job);
    }
    RecordPage page;
    if (!rest_begin_page(call, found.len, &page, err))
        return false;
    if (page.end > page.start)
        jobs_write(call->node, (JobList){found.items + page.start, page.end - page.start, 0},
                   call->arena, &call->out);
    return rest_end_list(call);
}

static bool delete_job(RestCall *call, Error *err)
{
    return job_delete(call->node, rest_param(call, "id"), err) && rest_acknowledge(call);
}

ROUTE_LIST(sync_job_routes,
           {HTTP_POST, "/_connector/_sync_job", post_job, BODY_REQUIRED, "",
            NEED_MANAGE_CONNECTORS},
           {HTTP_GET, "/_connector/_sync_job", list_jobs, BODY_NONE,
            "from size status connector_id job_type", NEED_MONITOR_CONNECTORS},
           {HTTP_GET, "/_connector/_sync_job/{id}", get_job, BODY_NONE,
            "wait_for_completion timeout", NEED_MONITOR_CONNECTORS},
           {HTTP_DELETE, "/_connector/_sync_job/{id}", delete_job, BODY_NONE, "",
            NEED_MANAGE_CONNECTORS},
           {HTTP_PUT, "/_connector/_sync_job/{id}/{part}", update_job, BODY_OPTIONAL, "",
            NEED_MANAGE_CONNECTORS});
