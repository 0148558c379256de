/* `_slm`. */
#include "node/backup/schedule/policies.h"
#include "cluster/names.h"
#include "node/backup/schedule/runner.h"
#include "rest/snapshots/common.h"
#include "json/compose.h"

static bool put_policy(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    return body && policies_put(call->node, rest_param(call, "id"), body, err) &&
           rest_acknowledge(call);
}

static bool delete_policy(RestCall *call, Error *err)
{
    return policies_delete(call->node, rest_param(call, "id"), err) && rest_acknowledge(call);
}

static void write_counts(JsonWriter *out, const StoredPolicy *stored)
{
    json_begin_object(out);
    json_put_string(out, "policy", stored->id);
    for (size_t i = 0; i < POLICY_COUNTS; i++)
        json_put_int(out, policy_count_names[i], stored->counts[i]);
    json_end_object(out);
}

static void put_running(RestCall *call, const ClusterState *state, const StoredPolicy *stored)
{
    JsonWriter *out = &call->out;
    RunEntries runs = runs_on(state, json_get(stored->body, "repository")->text, call->arena);
    VEC_FOR_EACH(run, &runs) {
        if (!str_equals(run->policy, stored->id))
            continue;
        json_put_object(out, "in_progress");
        json_put_string(out, "name", run->snapshot);
        json_put_string(out, "uuid", run->id);
        json_put_text(out, "state", "STARTED");
        json_put_int(out, "start_time_millis", run->start_millis);
        json_end_object(out);
        return;
    }
}

static void put_stored(RestCall *call, const ClusterState *state, StoredPolicy stored)
{
    JsonWriter *out = &call->out;
    int64_t due = stored_policy_due(&stored, state);
    json_key_str(out, stored.id);
    json_begin_object(out);
    json_put_int(out, "version", stored.version);
    json_put_int(out, "modified_date_millis", stored.modified_millis);
    json_put_value(out, "policy", stored.body);
    json_put_value(out, "last_success", stored.last_success);
    json_put_value(out, "last_failure", stored.last_failure);
    json_put_int(out, "next_execution_millis", due == INT64_MAX ? -1 : due);
    put_running(call, state, &stored);
    json_key(out, "stats");
    write_counts(out, &stored);
    json_end_object(out);
}

static bool get_policies(RestCall *call, Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList ids = rest_param_list(call, "id");
    VEC_FOR_EACH(id, &ids)
        if (pattern_is_name(*id) && !stored_policy_find(state, *id, &(StoredPolicy){0}, err))
            return false;
    json_begin_object(&call->out);
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_POLICY])
        if (names_select(ids, (*definition)->name))
            put_stored(call, state, stored_policy_of(*definition));
    json_end_object(&call->out);
    return true;
}

static bool get_stats(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    int64_t totals[POLICY_COUNTS] = {0};
    json_begin_object(out);
    json_put_array(out, "policy_stats");
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_POLICY]) {
        StoredPolicy stored = stored_policy_of(*definition);
        write_counts(out, &stored);
        for (size_t i = 0; i < POLICY_COUNTS; i++)
            totals[i] += stored.counts[i];
    }
    json_end_array(out);
    for (size_t i = 0; i < POLICY_COUNTS; i++)
        json_put_int(out, arena_format(call->arena, "total_%s", policy_count_names[i]).ptr,
                     totals[i]);
    json_end_object(out);
    return true;
}

WAITING_HANDLER(execute_policy)
{
    Str name;
    if (!schedule_execute(call->node, rest_param(call, "id"), call->arena, &name, err))
        return false;
    json_begin_object(&call->out);
    json_put_string(&call->out, "snapshot_name", name);
    json_end_object(&call->out);
    return true;
}

WAITING_HANDLER(execute_retention)
{
    return schedule_apply_retention(call->node, &call->task, err) && rest_acknowledge(call);
}

static bool get_status(RestCall *call, Error *err UNUSED)
{
    bool stopped = policies_are_stopped(cluster_state(call->node->cluster, call->arena));
    return rest_operation_mode(call, stopped);
}

static bool start(RestCall *call, Error *err)
{
    return policies_set_stopped(call->node, false, err) && rest_acknowledge(call);
}

static bool stop(RestCall *call, Error *err)
{
    return policies_set_stopped(call->node, true, err) && rest_acknowledge(call);
}

#define PARAMS REST_TIMEOUT_PARAMS

ROUTE_LIST(slm_routes,
           {HTTP_PUT, "/_slm/policy/{id}", put_policy, BODY_REQUIRED, PARAMS, NEED_MANAGE_SLM},
           {HTTP_DELETE, "/_slm/policy/{id}", delete_policy, BODY_NONE, PARAMS, NEED_MANAGE_SLM},
           {HTTP_GET, "/_slm/policy", get_policies, BODY_NONE, PARAMS, NEED_READ_SLM},
           {HTTP_GET, "/_slm/policy/{id}", get_policies, BODY_NONE, PARAMS, NEED_READ_SLM},
           {HTTP_PUT | HTTP_POST, "/_slm/policy/{id}/_execute", execute_policy, BODY_NONE, PARAMS,
            NEED_MANAGE_SLM},
           {HTTP_POST, "/_slm/_execute_retention", execute_retention, BODY_NONE, PARAMS,
            NEED_MANAGE_SLM},
           {HTTP_GET, "/_slm/stats", get_stats, BODY_NONE, PARAMS, NEED_READ_SLM},
           {HTTP_GET, "/_slm/status", get_status, BODY_NONE, PARAMS, NEED_READ_SLM},
           {HTTP_POST, "/_slm/start", start, BODY_NONE, PARAMS, NEED_MANAGE_SLM},
           {HTTP_POST, "/_slm/stop", stop, BODY_NONE, PARAMS, NEED_MANAGE_SLM});
