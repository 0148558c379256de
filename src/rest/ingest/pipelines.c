/* `_ingest/pipeline`. */
#include "node/admin/pipelines.h"
#include "cluster/names.h"
#include "rest/ingest/refusal.h"

static bool put_pipeline(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    int64_t version;
    const int64_t *required = rest_param(call, "if_version").ptr ? &version : NULL;
    if (!body || !rest_param_int(call, "if_version", &version, err))
        return false;
    return node_put_pipeline(call->node, rest_param(call, "id"), body, required, call->arena, err)
               ? rest_acknowledge(call)
               : refuse_pipeline(call, err);
}

static void put_members(RestCall *call, const Json *pipeline, bool human)
{
    JSON_FOR_EACH(member, pipeline) {
        json_key_str(&call->out, member->key);
        json_value(&call->out, member);
        if (!human || !pipeline_member_is_date(member))
            continue;
        json_key_str(&call->out, str_slice(member->key, 0, str_find_last(member->key, '_')));
        json_string(&call->out, rest_date_text(call->arena, member->integer));
    }
}

static bool get_pipelines(RestCall *call, Error *err)
{
    bool summary = false, human = false;
    if (!rest_param_bool(call, "summary", &summary, err) ||
        !rest_param_bool(call, "human", &human, err))
        return false;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList patterns = rest_param_list(call, "id");
    call->status = patterns.len ? 404 : 200;
    json_begin_object(&call->out);
    VEC_FOR_EACH(pipeline, state->definitions[DEFINITION_PIPELINE]) {
        if (!names_select(patterns, (*pipeline)->name))
            continue;
        call->status = 200;
        json_key_str(&call->out, (*pipeline)->name);
        json_begin_object(&call->out);
        if (!summary)
            put_members(call, (*pipeline)->body, human);
        json_end_object(&call->out);
    }
    json_end_object(&call->out);
    return true;
}

static bool delete_pipelines(RestCall *call, Error *err)
{
    return node_delete_pipelines(call->node, rest_param(call, "id"), err) && rest_acknowledge(call);
}

ROUTE_LIST(ingest_routes,
           {HTTP_PUT, "/_ingest/pipeline/{id}", put_pipeline, BODY_REQUIRED,
            REST_TIMEOUT_PARAMS " if_version", NEED_MANAGE_PIPELINES},
           {HTTP_GET, "/_ingest/pipeline", get_pipelines, BODY_NONE, "master_timeout summary",
            NEED_READ_PIPELINES},
           {HTTP_GET, "/_ingest/pipeline/{id}", get_pipelines, BODY_NONE, "master_timeout summary",
            NEED_READ_PIPELINES},
           {HTTP_DELETE, "/_ingest/pipeline/{id}", delete_pipelines, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_PIPELINES});
