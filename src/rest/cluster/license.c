/* `_license` and `_xpack`, without which Beats and Logstash do not connect. Trawl has no licence
 * key: `basic` is the API's word for a licence that is free and does not expire. */
#include "node/node.h"
#include "rest/call.h"

static void put_license_state(RestCall *call)
{
    json_put_string(&call->out, "uid", cluster_uuid(call->node->cluster));
    json_put_text(&call->out, "type", "basic");
    json_put_text(&call->out, "status", "active");
}

static bool get_license(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "license");
    put_license_state(call);
    json_put_string(out, "issued_to", call->node->cluster_name);
    json_put_text(out, "issuer", "Trawl");
    json_put_text(out, "terms", "Apache-2.0");
    json_end_object(out);
    json_end_object(out);
    return true;
}

static void put_feature(JsonWriter *out, const char *name, bool enabled)
{
    json_put_object(out, name);
    json_put_bool(out, "available", true);
    json_put_bool(out, "enabled", enabled);
    json_end_object(out);
}

static bool get_features(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "license");
    put_license_state(call);
    json_put_text(out, "mode", "basic");
    json_end_object(out);
    json_put_object(out, "features");
    put_feature(out, "data_streams", true);
    put_feature(out, "ilm", true);
    put_feature(out, "security", call->node->logins != NULL);
    json_end_object(out);
    json_end_object(out);
    return true;
}

ROUTE_LIST(license_routes,
           {HTTP_GET, "/_license", get_license, BODY_NONE, "accept_enterprise", NEED_MONITOR},
           {HTTP_GET, "/_xpack", get_features, BODY_NONE, "accept_enterprise", NEED_MONITOR});
