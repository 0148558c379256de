#include "node/node.h"
#include "base/cpu.h"
#include "base/stall.h"
#include "cluster/allocation/settings.h"
#include "cluster/store/etcd/etcd_store.h"
#include "cluster/store/file_store.h"
#include "node/admin/scripts.h"
#include "node/admin/sealing.h"
#include "node/async/store.h"
#include "node/backup/service.h"
#include "node/copy/primary.h"
#include "node/disk/watch.h"
#include "node/follow.h"
#include "node/index/files.h"
#include "node/index/indices.h"
#include "node/lifecycle/runner.h"
#include "node/lifecycle/schedule.h"
#include "node/login/logins.h"
#include "node/memory/watch.h"
#include "node/remote/registry.h"
#include "node/search/paging/reminders.h"
#include "node/search/pins.h"
#include "node/steward.h"
#include "node/tasks/registry.h"
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { RECONCILERS_MAX = 16, RECOVERIES_MAX = 8 };

static unsigned processor_count(const Settings *settings)
{
    int64_t configured = setting_int(&setting_processors, settings);
    if (configured)
        return (unsigned)configured;
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void set_names(Node *node)
{
    random_uuid(node->session);
    node->cluster_name = setting_str(&setting_cluster_name, &node->settings);
    node->name = setting_str(&setting_node_name, &node->settings);
    char host[HOST_NAME_MAX + 1] = "";
    if (node->name.len == 0 && gethostname(host, HOST_NAME_MAX) == 0)
        node->name = arena_copy_str(node->arena, str_from(host));
}

static bool load_id(Node *node, Error *err)
{
    const char *path = arena_format(node->arena, "%s/node", node->data_path).ptr;
    bool exists;
    if (!file_exists(path, &exists, err))
        return false;
    random_uuid(node->id);
    if (!exists)
        return file_replace(path, str_from(node->id), err);
    Buf text = {0};
    bool ok = file_read_whole(path, &text, err) &&
              (text.len == UUID_LEN || error_set(err, ERR_CORRUPT, "[%s] is damaged", path));
    if (ok)
        memcpy(node->id, text.data, UUID_LEN);
    buf_free(&text);
    return ok;
}

/* Any such setting counts, so that a forgotten --etcd is an error and not a single node. */
static bool uses_etcd(const Node *node)
{
    VEC_FOR_EACH(entry, &node->settings)
        if (str_starts_with(entry->name, STR("etcd.")))
            return true;
    return false;
}

static Store *open_store(Node *node, Error *err)
{
    const char *folder = arena_format(node->arena, "%s/meta", node->data_path).ptr;
    if (!uses_etcd(node))
        return file_store_open(folder, err);
    Store *store = etcd_store_open(&node->settings, node->cluster_name, folder, err);
    /* Replies show the node's settings. */
    SettingEntry password = {.name = str_from(setting_etcd_password.name), .is_null = true};
    settings_apply(node->arena, &node->settings, &(Settings){&password, 1, 1});
    return store;
}

static bool open_data(Node *node, Error *err)
{
    node->data_path =
        arena_copy_str(node->arena, setting_str(&setting_path_data, &node->settings)).ptr;
    stall_watch(uses_etcd(node) ? node->data_path : NULL);
    if (!folder_create(node->data_path, err) ||
        !folder_lock(node->data_path, &node->data_lock, err) || !load_id(node, err) ||
        !node_open_keys(node, err))
        return false;
    Store *store = open_store(node, err);
    node->cluster = store ? cluster_open(store, str_from(node->session), err) : NULL;
    return node->cluster != NULL;
}

static bool join_cluster(Node *node, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    TransportConfig config = {
        .node = node,
        .listens = uses_etcd(node),
        .serves_remotes =
            settings_find(&node->settings, str_from(setting_transport_port.name)) != NULL,
        .await_revision = node_await_revision};
    bool ok = node_tidy_index_folders(node, state, err) &&
              (node->transport = transport_start(&config, err));
    if (ok) {
        node_forget_transient_settings(node, state);
        lifecycle_start(node);
        node_follow_cluster(node);
        steward_start(node->steward);
        backups_start(node);
        node->disk_watch = disk_watch_start(node);
    }
    arena_free(scratch);
    return ok;
}

Node *node_start(const Settings *settings, Error *err)
{
    if (!settings_validate(settings, node_setting_table(), err) ||
        !allocation_check_settings(settings, err) || !limits_check_settings(settings, err))
        return NULL;
    Arena *arena = arena_create(NULL);
    Node *node = arena_new(arena, Node);
    node->arena = arena;
    node->data_lock.fd = -1;
    node->id_claims = ID_CLAIMS_INIT;
    node->reconciling = BACKLOG_INIT(RECONCILERS_MAX);
    node->recovering = BACKLOG_INIT(RECOVERIES_MAX);
    node->shipping = node->closing = ERRANDS_INIT;
    pthread_mutex_init(&node->indices_lock, NULL);
    settings_apply(arena, &node->settings, settings);
    pthread_mutex_init(&node->live.lock, NULL);
    node->live.arena = arena_create_child(arena);
    node->tasks = tasks_create(arena);
    backups_create(node);
    limits_init(node);
    set_names(node);

    if (lifecycle_check_settings(settings, arena, err) &&
        (node->remotes = remotes_create(node, err)) && open_data(node, err)) {
        cpu_start(processor_count(settings));
        node->shard_runtime =
            shard_runtime_start(limits_write_buffer_bytes(settings), &node->memory.indexing);
        limits_apply(node, &node->settings);
        if (setting_bool(&setting_real_memory, settings))
            node->memory.watch = memory_watch_start(&node->memory.unattributed);
        node->pins = pins_start();
        node->reminders = reminders_create(node);
        node->async_searches = async_store_create(node);
        node->steward = steward_create(node);
        node_serve_scripts(node);
        if (logins_open(node, err) && join_cluster(node, err))
            return node;
    }
    node_stop(node);
    return NULL;
}

/* Giving up the lease lets the leader promote replicas at once. */
void node_interrupt(Node *node)
{
    if (node->stopping)
        return;
    tasks_wind_down(node->tasks);
    node_drain_primaries(node);
    node->leaving = true;
    cluster_leave(node->cluster);
    node->stopping = true;
    node_interrupt_indices(node);
    remotes_interrupt(node->remotes);
    if (node->transport)
        transport_interrupt(node->transport);
}

static void stop_services(Node *node)
{
    node_interrupt(node);
    disk_watch_stop(node->disk_watch);
    backups_stop(node);
    steward_stop(node->steward);
    if (node->transport)
        transport_stop(node->transport);
    /* A task that ends now may yet create the index for its result. */
    tasks_stop(node->tasks);
    async_store_free(node->async_searches);
    node_stop_following(node);
    lifecycle_stop(node->lifecycle);
    reminders_stop(node->reminders);
    pins_stop(node->pins);
    remotes_free(node->remotes);
    backlog_await(&node->reconciling);
    node_close_indices(node);
    errands_await(&node->closing);
    backlog_await(&node->recovering);
    errands_await(&node->shipping);
    memory_watch_stop(node->memory.watch);
    shard_runtime_stop(node->shard_runtime);
    cpu_stop();
    node_serve_scripts(NULL);
    if (node->transport)
        transport_free(node->transport);
    cluster_close(node->cluster);
}

void node_stop(Node *node)
{
    if (node->cluster)
        stop_services(node);
    if (node->data_lock.fd >= 0)
        file_close(&node->data_lock);
    stall_watch(NULL);
    free(node->indices.items);
    pthread_mutex_destroy(&node->indices_lock);
    pthread_mutex_destroy(&node->live.lock);
    arena_free(node->arena);
}

const Settings *node_settings(const Node *node)
{
    return &node->settings;
}
