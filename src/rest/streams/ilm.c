/* Index lifecycle management. */
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "node/lifecycle/policies.h"
#include "node/node.h"
#include "rest/indices/common.h"
#include "rest/streams/explain.h"
#include "json/compose.h"

static void put_not_run(const Policy *policy, JsonWriter *out)
{
    if (policy->not_run.len)
        json_put_strings(out, "actions_not_run",
                         (StrList){policy->not_run.items, policy->not_run.len});
}

static bool put_policy(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err), *object = json_get(body, "policy");
    Policy policy;
    if (!body)
        return false;
    if (!object || body->len > 1)
        return error_set(err, ERR_CONTENT_PARSE, "the body must have just [policy]");
    if (!node_put_policy(call->node, rest_param(call, "name"), object, call->arena, &policy, err))
        return false;
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    put_not_run(&policy, &call->out);
    json_end_object(&call->out);
    return true;
}

static bool recipe_names_policy(const IndexRecipe *recipe, Str policy)
{
    return str_equals(setting_str(&setting_lifecycle_name, &recipe->settings), policy);
}

static void put_users(const ClusterState *state, Str policy, Arena *arena, JsonWriter *out)
{
    Catalog catalog = catalog_of(state);
    DataStreams streams = cluster_state_streams(state);
    const Definitions *templates = state->definitions[DEFINITION_INDEX_TEMPLATE];
    IndexRecipe recipe;
    Error unusable;
    json_put_object(out, "in_use_by");
    json_put_array(out, "indices");
    VEC_FOR_EACH(meta, state)
        if (index_uses_policy(*meta, policy))
            json_string(out, (*meta)->name);
    json_end_array(out);
    json_put_array(out, "data_streams");
    VEC_FOR_EACH(stream, &streams) {
        arena_reset(arena);
        if (stream_recipe(&catalog, *stream, arena, &recipe, &unusable) &&
            recipe_names_policy(&recipe, policy))
            json_string(out, (*stream)->name);
    }
    json_end_array(out);
    json_put_array(out, "composable_templates");
    VEC_FOR_EACH(template, templates) {
        arena_reset(arena);
        if (catalog_compose(&catalog, *template, arena, &recipe, &unusable) &&
            recipe_names_policy(&recipe, policy))
            json_string(out, (*template)->name);
    }
    json_end_array(out);
    json_end_object(out);
}

static bool get_policies(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    const Definitions *all = state->definitions[DEFINITION_POLICY];
    StrList names = rest_param_list(call, "name");
    Arena *scratch = arena_create_child(call->arena);
    VEC_FOR_EACH(name, &names)
        if (!expression_is_wildcard(*name) && !definitions_find(all, *name))
            return error_set(err, ERR_NOT_FOUND, "Lifecycle policy not found: %.*s",
                             STR_ARG(*name));
    json_begin_object(out);
    VEC_FOR_EACH(stored, all) {
        const Json *body = (*stored)->body;
        Policy policy;
        if (!names_select(names, (*stored)->name))
            continue;
        if (!task_check(&call->task, err) ||
            !policy_read(json_get(body, "policy"), call->arena, &policy, err))
            return false;
        json_key_str(out, (*stored)->name);
        json_begin_object(out);
        json_put_value(out, "version", json_get(body, "version"));
        json_put_string(
            out, "modified_date",
            rest_date_text(call->arena, json_get(body, "modified_date_millis")->integer));
        json_put_value(out, "policy", json_get(body, "policy"));
        put_not_run(&policy, out);
        put_users(state, (*stored)->name, scratch, out);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool delete_policy(RestCall *call, Error *err)
{
    return node_delete_policy(call->node, rest_param(call, "name"), err) && rest_acknowledge(call);
}

/* An index only ever waits to be rolled over, or to be deleted. */
static void put_step(const Schedule *schedule, const Error *failure, JsonWriter *out)
{
    bool rolls = schedule->origin_millis == NEVER && schedule->rollover;
    bool expired = schedule_has_aged(schedule, schedule->retention_millis, clock_epoch_millis());
    const char *action = rolls ? "rollover" : expired ? "delete" : "complete";
    const char *step = rolls ? "check-rollover-ready" : action;
    json_put_text(out, "phase", expired ? "delete" : "hot");
    json_put_text(out, "action", action);
    json_put_text(out, "step", failure ? "ERROR" : step);
    if (failure)
        json_put_text(out, "failed_step", step);
}

static bool explain_index(RestCall *call, const IndexMeta *meta, const Schedule *schedule,
                          const Error *failure, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    json_put_bool(out, "managed", schedule->manager == MANAGER_ILM);
    if (schedule->manager != MANAGER_ILM)
        return true;
    Str policy = setting_str(&setting_lifecycle_name, &meta->settings);
    int64_t since = schedule->origin_millis != NEVER
                        ? schedule->origin_millis
                        : setting_int(&setting_creation_date, &meta->settings);
    json_put_string(out, "policy", policy);
    put_index_creation(meta, out);
    json_put_int(out, "lifecycle_date_millis", since);
    put_time_since("age", since, out);
    Error missing;
    if (schedule->policy) {
        put_step(schedule, failure, out);
    } else {
        error_set(&missing, ERR_ILLEGAL_ARGUMENT, "policy [%.*s] does not exist", STR_ARG(policy));
        failure = &missing;
    }
    if (failure) {
        json_put_object(out, "step_info");
        json_error_members(out, failure);
        json_end_object(out);
    }
    return true;
}

static bool explain(RestCall *call, Error *err)
{
    return reply_explained(call, MANAGER_ILM, explain_index, err);
}

static bool remove_policy(RestCall *call, Error *err)
{
    static const Setting *const removed[] = {&setting_lifecycle_name, &setting_rollover_alias,
                                             &setting_indexing_complete};
    SettingsUpdate update = {0};
    IndexSelection selection;
    IndexMetaList indices;
    for (size_t i = 0; i < COUNT_OF(removed); i++)
        settings_put_entry(call->arena, &update.settings,
                           &(SettingEntry){.name = str_from(removed[i]->name), .is_null = true});
    if (!selection_read(call, INDICES_OPTIONS_METADATA(0), &selection, err) ||
        !node_alter_settings(call->node, selection, &update, call->arena, &indices, err))
        return false;
    json_raw(&call->out, STR("{\"has_failures\":false,\"failed_indexes\":[]}"));
    return true;
}

static bool get_status(RestCall *call, Error *err UNUSED)
{
    bool stopped = ilm_is_stopped(cluster_state(call->node->cluster, call->arena));
    return rest_operation_mode(call, stopped);
}

static bool start_or_stop(RestCall *call, Error *err)
{
    return node_set_ilm_stopped(call->node, str_is(call->request->segments.items[1], "stop"),
                                err) &&
           rest_acknowledge(call);
}

ROUTE_LIST(
    ilm_routes,
    {HTTP_GET, "/_ilm/policy", get_policies, BODY_NONE, REST_TIMEOUT_PARAMS, NEED_READ_ILM},
    {HTTP_GET, "/_ilm/policy/{name}", get_policies, BODY_NONE, REST_TIMEOUT_PARAMS, NEED_READ_ILM},
    {HTTP_PUT, "/_ilm/policy/{name}", put_policy, BODY_REQUIRED, REST_TIMEOUT_PARAMS,
     NEED_MANAGE_ILM},
    {HTTP_DELETE, "/_ilm/policy/{name}", delete_policy, BODY_NONE, REST_TIMEOUT_PARAMS,
     NEED_MANAGE_ILM},
    {HTTP_GET, "/{index}/_ilm/explain", explain, BODY_NONE,
     "only_managed only_errors master_timeout", NEED_VIEW_LIFECYCLE},
    {HTTP_POST, "/{index}/_ilm/remove", remove_policy, BODY_NONE, REST_TIMEOUT_PARAMS,
     NEED_MANAGE_INDEX_ILM},
    {HTTP_GET, "/_ilm/status", get_status, BODY_NONE, REST_TIMEOUT_PARAMS, NEED_READ_ILM},
    {HTTP_POST, "/_ilm/start", start_or_stop, BODY_NONE, REST_TIMEOUT_PARAMS, NEED_MANAGE_ILM},
    {HTTP_POST, "/_ilm/stop", start_or_stop, BODY_NONE, REST_TIMEOUT_PARAMS, NEED_MANAGE_ILM});
