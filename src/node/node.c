#include "node/node.h"
#include "base/cpu.h"
#include "base/log.h"
#include "node/admin/scripts.h"
#include "node/indices.h"
#include "node/lifecycle/runner.h"
#include "node/lifecycle/schedule.h"
#include "node/search/pins.h"
#include "node/tasks/registry.h"
#include <limits.h>
#include <sched.h>
#include <unistd.h>

static unsigned processor_count(const Settings *settings)
{
    int64_t configured = setting_int(&setting_processors, settings);
    if (configured)
        return (unsigned)configured;
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void set_budgets(Node *node)
{
    const Settings *settings = &node->settings;
    budget_init(&node->total_budget, "parent", setting_int(&setting_total_breaker, settings), NULL);
    budget_init(&node->request_budget, "request", setting_int(&setting_request_breaker, settings),
                &node->total_budget);
    budget_init(&node->body_budget, "inflight_requests",
                setting_int(&setting_body_breaker, settings), &node->total_budget);
}

static void set_names(Node *node)
{
    random_uuid(node->id);
    random_uuid(node->session);
    node->cluster_name = setting_str(&setting_cluster_name, &node->settings);
    node->name = setting_str(&setting_node_name, &node->settings);
    char host[HOST_NAME_MAX + 1] = "";
    if (node->name.len == 0 && gethostname(host, HOST_NAME_MAX) == 0)
        node->name = arena_copy_str(node->arena, str_from(host));
}

static bool open_data(Node *node, Error *err)
{
    node->data_path =
        arena_copy_str(node->arena, setting_str(&setting_path_data, &node->settings)).ptr;
    if (!folder_create(node->data_path, err) ||
        !folder_lock(node->data_path, &node->data_lock, err))
        return false;
    Store *store = file_store_open(arena_format(node->arena, "%s/meta", node->data_path).ptr, err);
    node->cluster = store ? cluster_open(store, err) : NULL;
    return node->cluster != NULL;
}

Node *node_start(const Settings *settings, Error *err)
{
    if (!settings_validate(settings, node_setting_table(), err))
        return NULL;
    Arena *arena = arena_create(NULL);
    Node *node = arena_new(arena, Node);
    node->arena = arena;
    node->data_lock.fd = -1;
    pthread_mutex_init(&node->change_lock, NULL);
    node->id_claims = ID_CLAIMS_INIT;
    pthread_mutex_init(&node->indices_lock, NULL);
    settings_apply(arena, &node->settings, settings);
    pthread_mutex_init(&node->live.lock, NULL);
    node->live.arena = arena_create_child(arena);
    node->tasks = tasks_create(arena);
    set_budgets(node);
    set_names(node);
    if (settings_find(settings, str_from(setting_transport_port.name)))
        log_info("a single node has no peers, so the transport port stays closed");

    if (lifecycle_check_settings(settings, arena, err) && open_data(node, err)) {
        cpu_start(processor_count(settings));
        node->shard_runtime = shard_runtime_start(
            (size_t)setting_int(&setting_index_buffer, settings), &node->total_budget);
        node->pins = pins_start();
        node_serve_scripts(node);
        if (node_load_settings(node, err) && node_open_indices(node, err)) {
            lifecycle_start(node);
            return node;
        }
    }
    node_stop(node);
    return NULL;
}

void node_interrupt(Node *node)
{
    node->stopping = true;
    node_interrupt_indices(node);
}

void node_stop(Node *node)
{
    if (node->cluster) {
        node->stopping = true;
        tasks_stop(node->tasks);
        lifecycle_stop(node->lifecycle);
        pins_stop(node->pins);
        node_close_indices(node);
        shard_runtime_stop(node->shard_runtime);
        cpu_stop();
        node_serve_scripts(NULL);
        cluster_close(node->cluster);
    }
    if (node->data_lock.fd >= 0)
        file_close(&node->data_lock);
    pthread_mutex_destroy(&node->change_lock);
    pthread_mutex_destroy(&node->indices_lock);
    pthread_mutex_destroy(&node->live.lock);
    arena_free(node->arena);
}

const Settings *node_settings(const Node *node)
{
    return &node->settings;
}
