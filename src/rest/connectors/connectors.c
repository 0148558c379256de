/* `_connector`. */
#include "base/log.h"
#include "cluster/names.h"
#include "connector/jobs/requests.h"
#include "connector/record/configuration.h"
#include "connector/record/connector.h"
#include "connector/record/updates.h"
#include "connector/sync/failures.h"
#include "connector/sync/notes.h"
#include "rest/connectors/common.h"
#include <stdlib.h>

static bool put_connector(RestCall *call, Error *err)
{
    Str id = rest_param(call, "id");
    id = id.ptr ? id : record_new_id(call->arena);
    const Json *body = rest_body(call, err);
    bool created;
    if (!body || !connector_put(call->node, id, body, &created, err))
        return false;
    call->status = created ? 201 : 200;
    return rest_record_result(call, created ? "created" : "updated", id);
}

static bool update_connector(RestCall *call, Error *err)
{
    Str part = rest_param(call, "part"), step = rest_param(call, "step");
    if (step.ptr)
        part = arena_format(call->arena, "%.*s/%.*s", STR_ARG(part), STR_ARG(step));
    const Json *body = rest_body(call, err);
    return body && connector_update(call->node, rest_param(call, "id"), part, body, err) &&
           rest_record_result(call, "updated", STR_NONE);
}

static void write_connector(RestCall *call, const Json *connector)
{
    Draft shown = draft_of(call->arena, connector);
    draft_write(&shown, RECORD_INTERNAL, &call->out);
}

static bool get_connector(RestCall *call, Error *err)
{
    bool with_deleted = false;
    if (!rest_param_bool(call, "include_deleted", &with_deleted, err))
        return false;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    Str id = rest_param(call, "id");
    const Json *connector = with_deleted ? record_find(state, DEFINITION_CONNECTOR, id, err)
                                         : connector_find(state, id, err);
    if (connector)
        write_connector(call, connector);
    return connector != NULL;
}

static int compare_index_names(const void *a, const void *b)
{
    const Json *first = *(const Json *const *)a, *second = *(const Json *const *)b;
    Str one = json_get_text(first, "index_name"), other = json_get_text(second, "index_name");
    int order = !one.ptr != !other.ptr ? COMPARE(!one.ptr, !other.ptr) : str_compare(one, other);
    return order ? order : str_compare(json_get_text(first, "id"), json_get_text(second, "id"));
}

static bool mentions(const Json *connector, const char *key, Str query)
{
    Str text = json_get_text(connector, key);
    return query.len == 0 || str_contains(text, query);
}

static bool list_connectors(RestCall *call, Error *err)
{
    bool with_deleted = false;
    StrList indices = rest_param_list(call, "index_name");
    StrList names = rest_param_list(call, "connector_name");
    StrList types = rest_param_list(call, "service_type");
    Str query = rest_param(call, "query");
    if (!rest_param_bool(call, "include_deleted", &with_deleted, err))
        return false;
    VEC_FOR_EACH(index, &indices)
        if (!index_name_check(*index, err))
            return false;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    VEC(const Json *) found = {0};
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_CONNECTOR]) {
        const Json *connector = (*definition)->body;
        if ((with_deleted || !json_is_true(json_get(connector, "deleted"))) &&
            rest_filter_passes(indices, json_get_text(connector, "index_name")) &&
            rest_filter_passes(names, json_get_text(connector, "name")) &&
            rest_filter_passes(types, json_get_text(connector, "service_type")) &&
            (mentions(connector, "name", query) || mentions(connector, "index_name", query) ||
             mentions(connector, "description", query)))
            vec_push(call->arena, &found, connector);
        if (!task_check(&call->task, err))
            return false;
    }
    if (found.len)
        qsort(found.items, found.len, sizeof(Json *), compare_index_names);
    RecordPage page;
    if (!rest_begin_page(call, found.len, &page, err))
        return false;
    for (size_t i = page.start; i < page.end; i++)
        write_connector(call, found.items[i]);
    return rest_end_list(call);
}

static bool delete_connector(RestCall *call, Error *err)
{
    ConnectorRemoval removal = {0};
    Str id = rest_param(call, "id");
    if (!rest_param_bool(call, "hard", &removal.hard, err) ||
        !rest_param_bool(call, "delete_sync_jobs", &removal.with_jobs, err) ||
        !connector_delete(call->node, id, removal, err))
        return false;
    if (!notes_forget(call->node, id, err))
        log_warn("cannot drop the notes of connector [%.*s]: %s", STR_ARG(id), err->reason);
    return rest_acknowledge(call);
}

static bool get_failures(RestCall *call, Error *err)
{
    Str id = rest_param(call, "id");
    FailureList failures;
    RecordPage page;
    if (!connector_find(cluster_state(call->node->cluster, call->arena), id, err) ||
        !sync_failures_read(call->node, id, call->arena, &failures, err) ||
        !rest_begin_page(call, failures.len, &page, err))
        return false;
    for (size_t i = page.start; i < page.end; i++)
        json_value(&call->out, failures.items[i]);
    json_end_array(&call->out);
    if (failures.unlisted)
        json_put_int(&call->out, "unlisted_count", failures.unlisted);
    json_end_object(&call->out);
    return true;
}

static bool get_service_types(RestCall *call, Error *err UNUSED)
{
    size_t count;
    const SourceType *const *types = source_types(&count);
    json_begin_object(&call->out);
    for (size_t i = 0; i < count; i++) {
        json_put_object(&call->out, types[i]->name);
        json_put_value(&call->out, "configuration", configuration_of_source(types[i], call->arena));
        json_end_object(&call->out);
    }
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(connector_routes,
           {HTTP_PUT | HTTP_POST, "/_connector", put_connector, BODY_OPTIONAL, "",
            NEED_MANAGE_CONNECTORS},
           {HTTP_GET, "/_connector", list_connectors, BODY_NONE,
            "from size index_name connector_name service_type query include_deleted",
            NEED_MONITOR_CONNECTORS},
           {HTTP_GET, "/_connector/_service_types", get_service_types, BODY_NONE, "",
            NEED_MONITOR_CONNECTORS},
           {HTTP_PUT, "/_connector/{id}", put_connector, BODY_OPTIONAL, "", NEED_MANAGE_CONNECTORS},
           {HTTP_GET, "/_connector/{id}", get_connector, BODY_NONE, "include_deleted",
            NEED_MONITOR_CONNECTORS},
           {HTTP_GET, "/_connector/{id}/_failures", get_failures, BODY_NONE, "from size",
            NEED_MONITOR_CONNECTORS},
           {HTTP_DELETE, "/_connector/{id}", delete_connector, BODY_NONE, "hard delete_sync_jobs",
            NEED_MANAGE_CONNECTORS},
           {HTTP_PUT, "/_connector/{id}/{part}", update_connector, BODY_OPTIONAL, "",
            NEED_MANAGE_CONNECTORS},
           {HTTP_PUT, "/_connector/{id}/{part}/{step}", update_connector, BODY_OPTIONAL, "",
            NEED_MANAGE_CONNECTORS});
