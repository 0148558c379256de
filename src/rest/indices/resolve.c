/* `_resolve/index`, `_resolve/cluster` and `_remote/info`. */
#include "node/remote/registry.h"
#include "node/resolution.h"
#include "rest/call.h"

static bool read_resolution(RestCall *call, Resolution *resolution, Error *err)
{
    *resolution = (Resolution){call->node, rest_param_list(call, "name"), INDICES_OPTIONS_DEFAULT,
                               &call->task};
    resolution->options.allow_closed = true;
    call->reads_only = true;
    return rest_param_indices_options(call, &resolution->options, err);
}

static bool resolve_index(RestCall *call, Error *err)
{
    Resolution resolution;
    return read_resolution(call, &resolution, err) &&
           resolution_write_indices(&resolution, rest_param_list(call, "mode"), &call->out, err);
}

static bool resolve_cluster(RestCall *call, Error *err)
{
    Resolution resolution;
    int64_t timeout_millis = 0;
    return read_resolution(call, &resolution, err) &&
           rest_param_millis(call, "timeout", &timeout_millis, err) &&
           resolution_write_clusters(&resolution, timeout_millis, &call->out, err);
}

static bool get_remote_info(RestCall *call, Error *err UNUSED)
{
    remotes_write_info(call->node, call->arena, &call->out);
    return true;
}

ROUTE_LIST(resolve_routes,
           {HTTP_GET, "/_remote/info", get_remote_info, BODY_NONE, "", NEED_MONITOR},
           {HTTP_GET | HTTP_POST, "/_resolve/index/{name}", resolve_index, BODY_NONE,
            "mode " REST_INDICES_PARAMS, NEED_DISCOVER},
           {HTTP_GET, "/_resolve/cluster", resolve_cluster, BODY_NONE, "timeout", NEED_DISCOVER},
           {HTTP_GET, "/_resolve/cluster/{name}", resolve_cluster, BODY_NONE,
            "timeout " REST_INDICES_PARAMS, NEED_DISCOVER});
