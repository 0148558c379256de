/* An API key that sees, of a connector's index, what one identity may see at the source. */
#include "connector/record/connector.h"
#include "connector/sync/target.h"
#include "node/index/indices.h"
#include "node/read/get.h"
#include "node/veil/veil.h"
#include "rest/security/key_writing.h"
#include "rest/security/replies.h"
#include "security/caller.h"
#include "json/compose.h"

static const Json *grants_of_identity(RestCall *call, Str index, Str identity, Error *err)
{
    GetRequest request = {arena_format(call->arena, ACCESS_INDEX_PREFIX "%.*s", STR_ARG(index)),
                          identity, .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc;
    if (!getter_read(getter_create(call->node, call->arena), &request, &doc, err))
        return NULL;
    const Json *source =
        doc.state.presence == DOC_LIVE ? json_parse(call->arena, doc.source, err) : NULL;
    const Json *template = json_get(json_get(source, "query"), "template");
    const Json *grants = json_get(json_get(template, "params"), "access_control");
    if (!grants)
        error_set(err, ERR_NOT_FOUND, "[%.*s] lists no access control for the identity [%.*s]",
                  STR_ARG(request.index), STR_ARG(identity));
    return grants;
}

static bool read_grants(RestCall *call, const Json *body, Str index, StrList *grants, Error *err)
{
    const Json *identity = security_member(body, "identity");
    const Json *list = security_member(body, "access_control");
    Str name;
    if (!identity == !list)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "either [identity] or [access_control] must be given, but not both");
    return (list || (json_read_string(identity, &name, err) &&
                     (list = grants_of_identity(call, index, name, err)))) &&
           json_read_strings(list, call->arena, grants, err);
}

/* A grant must match whole, which it would not in text. NULL if there is no such field. */
static const char *keyword_field(const Mapping *mapping)
{
    static const char *const names[] = {ACCESS_FIELD, ACCESS_FIELD ".keyword"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Field *field = mapping_field(mapping, str_from(names[i]));
        if (field && strcmp(field_type_name(field), "keyword") == 0)
            return names[i];
    }
    return NULL;
}

/* Where the field is not indexed, or is hidden from the key's owner, every document would pass for
 * a public one. */
static bool find_field(RestCall *call, Str name, const char **field, Error *err)
{
    IndexList indices;
    if (!node_resolve(call->node, (StrList){&name, 1}, (IndicesOptions){.expand_open = true},
                      call->arena, &indices, err))
        return false;
    bool agree = true;
    VEC_FOR_EACH(index, &indices) {
        const char *own = keyword_field(
            visible_mapping(call->node, index_meta(*index, call->arena), call->arena));
        agree &= index == indices.items || own == *field;
        *field = own;
    }
    return (agree && *field) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%.*s] must map [" ACCESS_FIELD "], or its [keyword] field, as a keyword",
                     STR_ARG(name));
}

static const Json *describe_role(Str index, const char *field, StrList grants, Arena *arena,
                                 Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "identity");
    json_put_array(&out, "indices");
    json_begin_object(&out);
    json_put_strings(&out, "names", (StrList){&index, 1});
    json_put_strings(&out, "privileges", (StrList){(Str[]){STR("read")}, 1});
    json_put_object(&out, "query");
    json_put_object(&out, "bool");
    json_put_array(&out, "should");
    json_raw(&out, STR("{\"bool\":{\"must_not\":[{\"exists\":{\"field\":\"" ACCESS_FIELD "\"}},"
                       "{\"term\":{\"_ignored\":\"" ACCESS_FIELD "\"}}]}}"));
    json_begin_object(&out);
    json_put_object(&out, "terms");
    json_put_strings(&out, field, grants);
    json_end_object(&out);
    json_end_object(&out);
    json_end_array(&out);
    json_end_object(&out);
    json_end_object(&out);
    json_end_object(&out);
    json_end_array(&out);
    json_end_object(&out);
    json_end_object(&out);
    return json_from_writer(arena, &out, err);
}

static const Json *describe_origin(Str connector, const Json *identity, Arena *arena, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "connector_id", connector);
    json_put_value(&out, "identity", identity);
    json_end_object(&out);
    return json_from_writer(arena, &out, err);
}

static bool create_identity_key(RestCall *call, Error *err)
{
    Str id = rest_param(call, "id");
    const Json *body = security_body(call, "identity access_control expiration", err);
    const Json *connector =
        body && authorize_cluster(call->task.caller, NEED_MONITOR_CONNECTORS, err)
            ? connector_find(cluster_state(call->node->cluster, call->arena), id, err)
            : NULL;
    if (!connector)
        return false;
    Str index = json_get_text(connector, "index_name");
    if (index.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "connector [%.*s] has no index", STR_ARG(id));
    const Json hour = json_of_string(STR("expiration"), STR("1h"));
    const Json *expiration = security_member(body, "expiration");
    KeyDraft draft = {.name = STR("connector-identity")};
    StrList grants = {0};
    const char *field = NULL;
    return read_grants(call, body, index, &grants, err) && find_field(call, index, &field, err) &&
           (draft.role_descriptors = describe_role(index, field, grants, call->arena, err)) &&
           (draft.metadata =
                describe_origin(id, security_member(body, "identity"), call->arena, err)) &&
           security_issue_key(call, draft, expiration ? expiration : &hour, err);
}

ROUTE_LIST(identity_key_routes, {HTTP_POST, "/_connector/{id}/_api_key", create_identity_key,
                                 BODY_REQUIRED, "", NEED_MANAGE_OWN_KEYS});
