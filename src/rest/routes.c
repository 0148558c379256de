/* The route table: one row for each file of handlers. */
#include "rest/router.h"

extern const RouteList by_query_routes, ingest_routes, stream_routes, stream_override_routes,
    stream_lifecycle_routes, ilm_routes, task_routes, root_routes, term_vector_routes,
    analyze_routes, cluster_settings_routes, report_routes, recovery_routes, cluster_stats_routes,
    cat_node_routes, cat_shard_routes, node_routes, alias_routes, template_routes, access_routes,
    successor_routes, resolve_routes, cat_metadata_routes, health_routes, cluster_state_routes,
    reroute_routes, allocation_explain_routes, cat_routes, index_routes, mapping_routes,
    field_routes, settings_routes, maintenance_routes, stats_routes, document_routes, search_routes,
    scroll_routes, inspect_routes, point_in_time_routes, shard_routes, stored_script_routes,
    execute_script_routes, render_routes, msearch_routes;

static const RouteList *const route_lists[] = {
    &stream_routes,
    &stream_override_routes,
    &stream_lifecycle_routes,
    &ilm_routes,
    &by_query_routes,
    &ingest_routes,
    &task_routes,
    &root_routes,
    &analyze_routes,
    &term_vector_routes,
    &cluster_settings_routes,
    &report_routes,
    &recovery_routes,
    &cluster_stats_routes,
    &cat_node_routes,
    &cat_shard_routes,
    &node_routes,
    &alias_routes,
    &template_routes,
    &access_routes,
    &successor_routes,
    &resolve_routes,
    &cat_metadata_routes,
    &health_routes,
    &reroute_routes,
    &allocation_explain_routes,
    &cluster_state_routes,
    &cat_routes,
    &index_routes,
    &mapping_routes,
    &field_routes,
    &settings_routes,
    &maintenance_routes,
    &stats_routes,
    &document_routes,
    &search_routes,
    &scroll_routes,
    &inspect_routes,
    &point_in_time_routes,
    &shard_routes,
    &msearch_routes,
    &render_routes,
    &stored_script_routes,
    &execute_script_routes,
};

const Router *router_of_server(Arena *arena)
{
    return router_create(arena, route_lists, COUNT_OF(route_lists));
}
