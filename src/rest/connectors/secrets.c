/* `_connector/_secret`: values that an outside service stores and fetches again. They are sealed,
 * and are apart from the secrets of a configuration, which no route returns. */
#include "connector/record/shape.h"
#include "connector/record/store.h"
#include "node/admin/sealing.h"
#include "rest/connectors/common.h"

static const Shape secret_shape[] = {{"value", .type = SHAPE_TEXT, SHAPE_REQUIRED}, {0}};

static Str purpose_of(Str id, Arena *arena)
{
    return arena_format(arena, "connector secret\n%.*s", STR_ARG(id));
}

static bool put_secret(RestCall *call, Error *err)
{
    Str given = rest_param(call, "id"), id = given.ptr ? given : record_new_id(call->arena), sealed;
    const Json *body = rest_body(call, err);
    if (!body || !shape_check(secret_shape, body, err) ||
        !seal(call->node->keys, purpose_of(id, call->arena), json_get_text(body, "value"),
              call->arena, &sealed, err))
        return false;
    node_share_keys(call->node);
    Records records = records_begin(call->node);
    bool exists = definitions_find(records_all(&records, DEFINITION_CONNECTOR_SECRET), id) != NULL;
    Draft secret = draft_of(records.arena, NULL);
    draft_set_str(&secret, "sealed", sealed);
    bool ok = (exists || records_check_new(&records, DEFINITION_CONNECTOR_SECRET, id, err)) &&
              records_check_room(&records, DEFINITION_CONNECTOR_SECRET, body, err) &&
              records_put(&records, DEFINITION_CONNECTOR_SECRET, id, &secret, err);
    return records_end(&records, ok, err) &&
           (given.ptr ? rest_record_result(call, exists ? "updated" : "created", STR_NONE)
                      : rest_record_result(call, NULL, id));
}

static bool get_secret(RestCall *call, Error *err)
{
    Str id = rest_param(call, "id"), value;
    const Json *secret = record_find(cluster_state(call->node->cluster, call->arena),
                                     DEFINITION_CONNECTOR_SECRET, id, err);
    if (!secret)
        return false;
    if (!unseal(call->node->keys, purpose_of(id, call->arena), json_get_text(secret, "sealed"),
                call->arena, &value, err))
        return error_set(err, ERR_INTERNAL, "cannot open connector secret [%.*s]: %s", STR_ARG(id),
                         err->reason);
    json_begin_object(&call->out);
    json_put_string(&call->out, "id", id);
    json_put_string(&call->out, "value", value);
    json_end_object(&call->out);
    return true;
}

static bool delete_secret(RestCall *call, Error *err)
{
    Str id = rest_param(call, "id");
    Records records = records_begin(call->node);
    bool exists = record_find(records.change.state, DEFINITION_CONNECTOR_SECRET, id, err) != NULL;
    records_drop(&records, DEFINITION_CONNECTOR_SECRET, id);
    if (!records_end(&records, exists, err))
        return false;
    json_begin_object(&call->out);
    json_put_bool(&call->out, "deleted", true);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(connector_secret_routes,
           {HTTP_POST, "/_connector/_secret", put_secret, BODY_REQUIRED, "",
            NEED_WRITE_CONNECTOR_SECRETS},
           {HTTP_PUT, "/_connector/_secret/{id}", put_secret, BODY_REQUIRED, "",
            NEED_WRITE_CONNECTOR_SECRETS},
           {HTTP_GET, "/_connector/_secret/{id}", get_secret, BODY_NONE, "",
            NEED_READ_CONNECTOR_SECRETS},
           {HTTP_DELETE, "/_connector/_secret/{id}", delete_secret, BODY_NONE, "",
            NEED_WRITE_CONNECTOR_SECRETS});
