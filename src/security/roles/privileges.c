#include "security/roles/privileges.h"
#include "base/vec.h"

_Static_assert(NEED_COUNT < 64, "each need is a bit");

#define MEETS(need) NEEDS_OF(NEED_##need)
#define CLUSTER_NEEDS (MEETS(READ) - MEETS(MONITOR))
#define INDEX_NEEDS (NEEDS_REST - MEETS(READ))
#define KEY_NEEDS (MEETS(MANAGE_OWN_KEYS) | MEETS(MANAGE_KEYS))
#define SECURITY_NEEDS (MEETS(READ_SECURITY) | MEETS(MANAGE_SECURITY) | KEY_NEEDS)
#define SECRET_NEEDS (MEETS(READ_CONNECTOR_SECRETS) | MEETS(WRITE_CONNECTOR_SECRETS))
#define PIPELINE_NEEDS (MEETS(READ_PIPELINES) | MEETS(MANAGE_PIPELINES))
#define ADDING_NEEDS (MEETS(WRITE_ITEMS) | MEETS(CREATE_DOC))
#define WRITING_NEEDS (ADDING_NEEDS | MEETS(INDEX_DOC) | MEETS(UPDATE_DOC) | MEETS(DELETE_DOC))

static const Privilege cluster_rows[] = {
    {"cancel_task", MEETS(CANCEL_TASKS)},
    {"monitor", MEETS(MONITOR) | MEETS(READ_TEMPLATES)},
    {"manage_index_templates", MEETS(READ_TEMPLATES) | MEETS(MANAGE_TEMPLATES)},
    {"read_pipeline", MEETS(READ_PIPELINES)},
    {"manage_pipeline", PIPELINE_NEEDS},
    {"manage_ingest_pipelines", PIPELINE_NEEDS},
    {"read_ilm", MEETS(READ_ILM)},
    {"manage_ilm", MEETS(READ_ILM) | MEETS(MANAGE_ILM)},
    {"monitor_snapshot", MEETS(MONITOR_SNAPSHOTS)},
    {"create_snapshot", MEETS(MONITOR_SNAPSHOTS) | MEETS(CREATE_SNAPSHOTS)},
    {"read_slm", MEETS(READ_SLM)},
    {"manage_slm", MEETS(READ_SLM) | MEETS(MANAGE_SLM)},
    {"monitor_connector", MEETS(MONITOR_CONNECTORS)},
    {"manage_connector", MEETS(MONITOR_CONNECTORS) | MEETS(MANAGE_CONNECTORS)},
    {"read_connector_secrets", MEETS(READ_CONNECTOR_SECRETS)},
    {"write_connector_secrets", MEETS(WRITE_CONNECTOR_SECRETS)},
    {"read_security", MEETS(READ_SECURITY)},
    {"manage_own_api_key", MEETS(MANAGE_OWN_KEYS)},
    {"manage_api_key", KEY_NEEDS},
    {"manage_security", SECURITY_NEEDS},
    {"manage", CLUSTER_NEEDS & ~(SECURITY_NEEDS | SECRET_NEEDS)},
    {"all", CLUSTER_NEEDS | NEEDS_REST},
    {"cross_cluster_replication", 0},
    {"cross_cluster_search", 0},
    {"delegate_pki", 0},
    {"grant_api_key", 0},
    {"manage_autoscaling", 0},
    {"manage_behavioral_analytics", 0},
    {"manage_ccr", 0},
    {"manage_data_frame_transforms", 0},
    {"manage_data_stream_global_retention", 0},
    {"manage_enrich", 0},
    {"manage_esql", 0},
    {"manage_inference", 0},
    {"manage_logstash_pipelines", 0},
    {"manage_ml", 0},
    {"manage_oidc", 0},
    {"manage_rollup", 0},
    {"manage_saml", 0},
    {"manage_search_application", 0},
    {"manage_search_query_rules", 0},
    {"manage_search_synonyms", 0},
    {"manage_service_account", 0},
    {"manage_token", 0},
    {"manage_transform", 0},
    {"manage_user_profile", 0},
    {"manage_watcher", 0},
    {"monitor_data_frame_transforms", 0},
    {"monitor_data_stream_global_retention", 0},
    {"monitor_enrich", 0},
    {"monitor_esql", 0},
    {"monitor_inference", 0},
    {"monitor_ml", 0},
    {"monitor_rollup", 0},
    {"monitor_stats", 0},
    {"monitor_text_structure", 0},
    {"monitor_transform", 0},
    {"monitor_watcher", 0},
    {"none", 0},
    {"post_behavioral_analytics_event", 0},
    {"read_ccr", 0},
    {"read_fleet_secrets", 0},
    {"transport_client", 0},
    {"write_fleet_secrets", 0},
};

static const Privilege index_rows[] = {
    {"read", MEETS(READ) | MEETS(DISCOVER)},
    {"create_doc", ADDING_NEEDS},
    {"create", ADDING_NEEDS | MEETS(INDEX_DOC)},
    {"index", ADDING_NEEDS | MEETS(INDEX_DOC) | MEETS(UPDATE_DOC)},
    {"delete", MEETS(WRITE_ITEMS) | MEETS(DELETE_DOC)},
    {"write", WRITING_NEEDS},
    {"auto_configure", MEETS(AUTO_CONFIGURE)},
    {"create_index", MEETS(AUTO_CONFIGURE) | MEETS(CREATE_INDEX)},
    {"delete_index", MEETS(DELETE_INDEX)},
    {"view_index_metadata",
     MEETS(DISCOVER) | MEETS(VIEW_METADATA) | MEETS(VIEW_SETTINGS) | MEETS(VIEW_LIFECYCLE)},
    {"monitor", MEETS(MONITOR_INDEX) | MEETS(VIEW_SETTINGS)},
    {"maintenance", MEETS(MAINTAIN_INDEX)},
    {"manage_ilm", MEETS(VIEW_LIFECYCLE) | MEETS(MANAGE_INDEX_ILM)},
    {"manage_data_stream_lifecycle", MEETS(VIEW_LIFECYCLE) | MEETS(MANAGE_STREAM_LIFECYCLE)},
    {"manage", INDEX_NEEDS & ~(MEETS(READ) | WRITING_NEEDS)},
    {"all", INDEX_NEEDS | NEEDS_REST},
    {"cross_cluster_replication", 0},
    {"cross_cluster_replication_internal", 0},
    {"manage_failure_store", 0},
    {"manage_follow_index", 0},
    {"manage_leader_index", 0},
    {"none", 0},
    {"read_cross_cluster", 0},
    {"read_failure_store", 0},
};

static const Privilege remote_cluster_rows[] = {{"monitor_enrich", 0}, {"monitor_stats", 0}};

const PrivilegeTable cluster_privileges = {"cluster", cluster_rows, COUNT_OF(cluster_rows)};
const PrivilegeTable index_privileges = {"index", index_rows, COUNT_OF(index_rows)};
const PrivilegeTable remote_cluster_privileges = {"remote_cluster", remote_cluster_rows,
                                                  COUNT_OF(remote_cluster_rows)};

const Privilege *privilege_find(const PrivilegeTable *table, Str name, Error *err)
{
    VEC_FOR_EACH(privilege, table)
        if (str_is(name, privilege->name))
            return privilege;
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "unknown %s privilege [%.*s]. It must be one of those that "
              "[GET /_security/privilege/_builtin] lists; the names of actions are not supported",
              table->kind, STR_ARG(name));
    return NULL;
}

const PrivilegeTable *privileges_for(Need need)
{
    return need_is_of_index(need) ? &index_privileges : &cluster_privileges;
}
