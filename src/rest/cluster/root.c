/* `GET /`, from which clients pick their dialect. */
#include "node/node.h"
#include "node/version.h"
#include "rest/call.h"

static bool get_root(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_string(out, "name", call->node->name);
    json_put_string(out, "cluster_name", call->node->cluster_name);
    json_put_string(out, "cluster_uuid", cluster_uuid(call->node->cluster));
    version_put(out);
    json_put_object(out, "trawl");
    json_put_text(out, "version", TRAWL_VERSION);
    json_end_object(out);
    json_put_text(out, "tagline", "Trawl, which speaks the REST API of Elasticsearch");
    json_end_object(out);
    return true;
}

ROUTE_LIST(root_routes, {HTTP_GET | HTTP_HEAD, "/", get_root, BODY_NONE, "", NEED_MONITOR});
