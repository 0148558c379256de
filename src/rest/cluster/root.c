/* `GET /`, from which clients pick their dialect. */
#include "rest/cluster/root.h"
#include "node/node.h"
#include "rest/call.h"

void rest_put_version(JsonWriter *out)
{
    json_put_object(out, "version");
    json_put_text(out, "number", API_VERSION);
    json_put_text(out, "build_flavor", "default");
    json_put_text(out, "build_type", "trawl");
    json_put_bool(out, "build_snapshot", false);
    json_put_text(out, "minimum_wire_compatibility_version", "8.19.0");
    json_put_text(out, "minimum_index_compatibility_version", "8.0.0");
    json_end_object(out);
}

static bool get_root(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_string(out, "name", call->node->name);
    json_put_string(out, "cluster_name", call->node->cluster_name);
    json_put_string(out, "cluster_uuid", cluster_uuid(call->node->cluster));
    rest_put_version(out);
    json_put_object(out, "trawl");
    json_put_text(out, "version", TRAWL_VERSION);
    json_end_object(out);
    json_put_text(out, "tagline", "Trawl, which speaks the REST API of Elasticsearch");
    json_end_object(out);
    return true;
}

ROUTE_LIST(root_routes, {HTTP_GET | HTTP_HEAD, "/", get_root, BODY_NONE, ""});
