/* `GET /_prometheus/metrics`: this node, and the cluster as it sees it. It calls no other node. */
#include "node/health.h"
#include "node/monitor/inquiry.h"
#include "node/steward.h"
#include "rest/call.h"
#include "rest/prometheus/figures.h"

static void expose_gauge(Exposition *page, const char *name, int64_t value, const char *help)
{
    exposition_begin(page, name, "gauge", help);
    exposition_add(page, "", NULL, (double)value);
}

static void expose_identity(Exposition *page, Node *node)
{
    exposition_begin(page, "node_info", "gauge", "Always 1.");
    exposition_add(page, "",
                   (Label[]){{"cluster", node->cluster_name},
                             {"node", node->name},
                             {"node_id", str_from(node->id)},
                             {"version", STR(TRAWL_VERSION)},
                             {0}},
                   1);
    expose_gauge(page, "node_is_leader", node_is_leader(node), "1 on the cluster's leader.");
}

static void expose_health(Exposition *page, Health health)
{
    exposition_begin(page, "cluster_status", "gauge", "1 for the cluster's present status.");
    for (HealthStatus status = HEALTH_GREEN; status <= HEALTH_RED; status++)
        exposition_add(page, "", (Label[]){{"status", str_from(health_status_name(status))}, {0}},
                       status == health.status);
    expose_gauge(page, "cluster_active_copies", health.active, "Copies of shards that serve.");
    expose_gauge(page, "cluster_relocating_copies", health.relocating, "Copies on the move.");
    expose_gauge(page, "cluster_initializing_copies", health.initializing, "Copies being opened.");
    expose_gauge(page, "cluster_unassigned_copies", health.unassigned, "Copies without a node.");
    expose_gauge(page, "cluster_unassigned_primaries", health.unassigned_primaries,
                 "Primaries without a node.");
}

static void expose_cluster(Exposition *page, Node *node, Arena *arena)
{
    const ClusterState *state = cluster_state(node->cluster, arena);
    IndexList indices = {0};
    int64_t blocked = 0;
    for (size_t i = 0; i < state->len; i++) {
        Error gone;
        Index *index = node_index(node, state->items[i]->name, arena, &gone);
        if (index)
            vec_push(arena, &indices, index);
        blocked += setting_bool(&setting_block_allow_delete, &state->items[i]->settings);
    }
    expose_health(page, health_of_cluster(node, indices, arena));
    expose_gauge(page, "cluster_nodes", (int64_t)state->members->len, "Nodes in the cluster.");
    expose_gauge(page, "cluster_indices", (int64_t)state->len, "Indices in the cluster.");
    expose_gauge(page, "cluster_flooded_indices", blocked,
                 "Indices with the read_only_allow_delete block.");
}

static bool get_metrics(RestCall *call, Error *err)
{
    Node *node = call->node;
    int level = FIGURES_OF_NODE;
    if (!rest_param_choice(call, "level", (const char *const[]){"node", "indices", NULL}, &level,
                           err))
        return false;
    Inquiry inquiry = {.stats = node_section_bits(node_stats_sections, EXPOSED_SECTIONS),
                       .figures.sections = UINT32_MAX,
                       .level = level};
    /* A node that has lost its lease is not among the members, and must still be seen. */
    const Member *self = &(Member){.id = str_from(node->id), .name = node->name};
    call->reads_only = true;
    NodeAnswer answer = node_inquire(node, (MemberList){.items = &self, .len = 1}, &inquiry, 0,
                                     &call->task, call->arena)
                            .items[0];
    if (answer.failure) {
        *err = *answer.failure;
        return false;
    }
    Exposition page = {.out = &call->out.buf};
    call->plain_text = true;
    expose_identity(&page, node);
    expose_cluster(&page, node, call->arena);
    expose_node_figures(&page, answer.stats, call->arena);
    return true;
}

ROUTE_LIST(prometheus_routes,
           {HTTP_GET, "/_prometheus/metrics", get_metrics, BODY_NONE, "level", NEED_MONITOR});
