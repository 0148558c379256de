/* `_nodes`: who the nodes are. */
#include "rest/cluster/nodes.h"
#include "node/node.h"
#include "rest/cluster/root.h"
#include "json/compose.h"

static Str roles[] = {STR_INIT("data"), STR_INIT("master")};

/* An id, a name, `ROLE:true`, or `ATTRIBUTE:VALUE`. */
static bool selects(const RestCall *call, Str filter)
{
    const Node *node = call->node;
    size_t colon = str_find(filter, ':');
    if (colon == STR_NOT_FOUND)
        return str_is(filter, "_all") || str_is(filter, "_local") || str_is(filter, "_master") ||
               str_is(filter, node->id) || str_matches_glob(node->name, filter);
    Str key = str_slice(filter, 0, colon), value = str_skip(filter, colon + 1);
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (str_equals(key, roles[i]))
            return str_is(value, "true");
    const SettingEntry *attribute =
        settings_find(&node->settings, arena_format(call->arena, "node.attr.%.*s", STR_ARG(key)));
    return attribute && str_matches_glob(attribute->value, value);
}

bool rest_selects_node(const RestCall *call, StrList filters)
{
    VEC_FOR_EACH(filter, &filters)
        if (selects(call, *filter))
            return true;
    return filters.len == 0;
}

void rest_put_node(const Node *node, JsonWriter *out)
{
    const Str prefix = STR("node.attr.");
    json_put_string(out, "name", node->name);
    json_put_text(out, "version", API_VERSION);
    json_put_strings(out, "roles", (StrList){roles, COUNT_OF(roles)});
    json_put_object(out, "attributes");
    VEC_FOR_EACH(entry, &node->settings) {
        if (!str_starts_with(entry->name, prefix))
            continue;
        json_key_str(out, str_skip(entry->name, prefix.len));
        json_string(out, entry->value);
    }
    json_end_object(out);
}

static bool get_nodes(RestCall *call, Error *err)
{
    static const char *const reports[] = {
        "stats", "usage",   "hot_threads", "http",    "settings",  "os",          "process",
        "jvm",   "plugins", "ingest",      "indices", "transport", "thread_pool", "aggregations"};
    StrList filters = rest_param_list(call, "node_id");
    bool selected = rest_selects_node(call, filters);
    VEC_FOR_EACH(filter, &filters) {
        for (size_t i = 0; i < COUNT_OF(reports); i++)
            if (str_is(*filter, reports[i]))
                return error_set(err, ERR_ILLEGAL_ARGUMENT, "[_nodes/%s] is not supported",
                                 reports[i]);
    }
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "_nodes");
    json_put_int(out, "total", selected);
    json_put_int(out, "successful", selected);
    json_put_int(out, "failed", 0);
    json_end_object(out);
    json_put_string(out, "cluster_name", call->node->cluster_name);
    json_put_object(out, "nodes");
    if (selected) {
        json_put_object(out, call->node->id);
        rest_put_node(call->node, out);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

ROUTE_LIST(node_routes, {HTTP_GET, "/_nodes", get_nodes, BODY_NONE, "timeout"},
           {HTTP_GET, "/_nodes/{node_id}", get_nodes, BODY_NONE, "timeout"});
