/* `_cluster/state`: this node's last state, in Elasticsearch's shape. */
#include "node/health.h"
#include "node/node.h"
#include "node/veil/veil.h"
#include "node/version.h"
#include "rest/cluster/routing.h"
#include "json/compose.h"
#include "json/settings.h"
#include <inttypes.h>

static void put_version(RestCall *call, const ClusterState *state, IndexMetaList indices UNUSED)
{
    json_put_int(&call->out, "version", state->revision);
    json_put_string(&call->out, "state_uuid",
                    arena_format(call->arena, "%.*s-%" PRId64,
                                 STR_ARG(cluster_uuid(call->node->cluster)), state->revision));
}

static void put_leader(RestCall *call, const ClusterState *state, IndexMetaList indices UNUSED)
{
    const Member *leader = members_leader(state->members);
    if (leader)
        json_put_string(&call->out, "master_node", leader->id);
    else
        json_put_null(&call->out, "master_node");
}

static void put_store_block(RestCall *call)
{
    JsonWriter *out = &call->out;
    StoreTrouble trouble = node_store_trouble(call->node);
    if (!trouble.status)
        return;
    json_put_object(out, "global");
    json_put_object(out, "2");
    json_put_text(out, "description", trouble.reason);
    json_put_bool(out, "retryable", !trouble.is_halted);
    json_key(out, "levels");
    json_raw(out, STR("[\"metadata_write\"]"));
    json_end_object(out);
    json_end_object(out);
}

static void put_blocks(RestCall *call, const ClusterState *state UNUSED, IndexMetaList indices)
{
    JsonWriter *out = &call->out;
    bool any = false;
    json_put_object(out, "blocks");
    put_store_block(call);
    VEC_FOR_EACH(meta, &indices) {
        if (!(*meta)->blocks && !(*meta)->closed)
            continue;
        if (!any)
            json_put_object(out, "indices");
        any = true;
        json_key_str(out, (*meta)->name);
        blocks_write(*meta, out);
    }
    if (any)
        json_end_object(out);
    json_end_object(out);
}

static void put_nodes(RestCall *call, const ClusterState *state, IndexMetaList indices UNUSED)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "nodes");
    VEC_FOR_EACH(member, state->members) {
        json_key_str(out, member->id);
        json_begin_object(out);
        json_put_string(out, "name", member->name);
        json_put_string(out, "ephemeral_id", member->session);
        json_put_string(out, "external_id", member->name);
        rest_put_member(out, member, "attributes");
        json_put_text(out, "version", API_VERSION);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_terms_and_sets(RestCall *call, const RouteTable *routes, int shard_count)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "primary_terms");
    for (int number = 0; number < shard_count; number++)
        json_put_int(out, arena_format(call->arena, "%d", number).ptr,
                     route_table_at(routes, number)->term);
    json_end_object(out);
    json_put_object(out, "in_sync_allocations");
    for (int number = 0; number < shard_count; number++) {
        json_put_array(out, arena_format(call->arena, "%d", number).ptr);
        VEC_FOR_EACH(copy, &route_table_at(routes, number)->copies)
            if (copy->in_sync)
                json_string(out, copy->id);
        json_end_array(out);
    }
    json_end_object(out);
}

static void put_index(RestCall *call, const ClusterState *state, const IndexMeta *meta, bool flat)
{
    JsonWriter *out = &call->out;
    json_key_str(out, meta->name);
    json_begin_object(out);
    json_put_int(out, "version", meta->revision);
    json_put_int(out, "mapping_version", meta->mapping_version);
    json_put_text(out, "state", meta->closed ? "close" : "open");
    json_key(out, "settings");
    json_settings(out, &meta->settings, flat);
    json_put_object(out, "mappings");
    Str mappings = mapping_json(visible_mapping(call->node, meta, call->arena));
    if (!str_is(mappings, "{}")) {
        json_key(out, "_doc");
        json_raw(out, mappings);
    }
    json_end_object(out);
    json_put_array(out, "aliases");
    VEC_FOR_EACH(alias, &meta->aliases)
        json_string(out, alias->name);
    json_end_array(out);
    put_terms_and_sets(call, state->routes[cluster_state_position(state, meta->name)],
                       meta->shard_count);
    json_end_object(out);
}

static void put_definitions(JsonWriter *out, const char *key, const Definitions *definitions)
{
    json_put_object(out, key);
    for (size_t i = 0; i < definitions->len; i++) {
        json_key_str(out, definitions->items[i]->name);
        json_value(out, definitions->items[i]->body);
    }
    json_end_object(out);
}

static void put_metadata(RestCall *call, const ClusterState *state, IndexMetaList indices)
{
    JsonWriter *out = &call->out;
    bool flat = false;
    Error ignored; /* It has been checked. */
    rest_param_bool(call, "flat_settings", &flat, &ignored);
    json_put_object(out, "metadata");
    json_put_string(out, "cluster_uuid", cluster_uuid(call->node->cluster));
    json_put_bool(out, "cluster_uuid_committed", true);
    json_put_object(out, "cluster_coordination");
    json_put_int(out, "term", state->members->leader_revision);
    json_put_strings(out, "voting_config_exclusions", (StrList){0}); /* Only etcd votes. */
    json_end_object(out);
    put_definitions(out, "templates", state->definitions[DEFINITION_LEGACY_TEMPLATE]);
    put_definitions(out, "stored_scripts", state->definitions[DEFINITION_SCRIPT]);
    json_put_object(out, "indices");
    VEC_FOR_EACH(meta, &indices)
        put_index(call, state, *meta, flat);
    json_end_object(out);
    json_end_object(out);
}

static const struct {
    const char *name;
    void (*put)(RestCall *call, const ClusterState *state, IndexMetaList indices);
} metrics[] = {{"version", put_version},
               {"master_node", put_leader},
               {"blocks", put_blocks},
               {"nodes", put_nodes},
               {"metadata", put_metadata},
               {"routing_table", rest_put_routing_table},
               {"routing_nodes", rest_put_routing_nodes}};

/* A bit for each row of `metrics`. */
static bool read_metrics(const RestCall *call, unsigned *chosen, Error *err)
{
    StrList names = rest_param_list(call, "metric");
    *chosen = names.len ? 0 : ~0U;
    VEC_FOR_EACH(name, &names) {
        unsigned bits = str_is(*name, "_all") ? ~0U : 0;
        for (size_t i = 0; i < COUNT_OF(metrics); i++)
            bits |= (unsigned)str_is(*name, metrics[i].name) << i;
        if (!bits)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "the metric [%.*s] is not supported",
                             STR_ARG(*name));
        *chosen |= bits;
    }
    return true;
}

static bool get_state(RestCall *call, Error *err)
{
    Node *node = call->node;
    IndicesOptions options = INDICES_OPTIONS_METADATA(0);
    StrList expressions = rest_param_list(call, "index");
    options.ignore_unavailable = true;
    options.expand_hidden = expressions.len == 0;
    unsigned chosen;
    bool flat = false;
    int64_t version = 0, timeout_millis = 60000;
    if (!read_metrics(call, &chosen, err) || !rest_param_indices_options(call, &options, err) ||
        !rest_param_bool(call, "flat_settings", &flat, err) ||
        !rest_param_int(call, "wait_for_metadata_version", &version, err) ||
        !rest_param_millis(call, "wait_for_timeout", &timeout_millis, err))
        return false;
    call->reads_only = true;
    for (HealthWait wait = health_wait_begin(node, timeout_millis);
         cluster_revision(node->cluster) < version && health_wait_more(&wait);)
        if (!task_check(&call->task, err))
            return false;
    bool timed_out = cluster_revision(node->cluster) < version;
    const ClusterState *state = cluster_state(node->cluster, call->arena);
    IndexMetaList indices;
    if (!resolve_indices(state, expressions, options, call->arena, &indices, err))
        return false;
    json_begin_object(&call->out);
    if (version)
        json_put_bool(&call->out, "wait_for_timed_out", timed_out);
    json_put_string(&call->out, "cluster_name", node->cluster_name);
    json_put_string(&call->out, "cluster_uuid", cluster_uuid(node->cluster));
    for (size_t i = 0; !timed_out && i < COUNT_OF(metrics); i++)
        if (chosen >> i & 1)
            metrics[i].put(call, state, indices);
    json_end_object(&call->out);
    return true;
}

#define STATE_PARAMS                                                \
    "local master_timeout flat_settings wait_for_metadata_version " \
    "wait_for_timeout " REST_INDICES_PARAMS

ROUTE_LIST(cluster_state_routes,
           {HTTP_GET, "/_cluster/state", get_state, BODY_NONE, STATE_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cluster/state/{metric}", get_state, BODY_NONE, STATE_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cluster/state/{metric}/{index}", get_state, BODY_NONE, STATE_PARAMS,
            NEED_MONITOR});
