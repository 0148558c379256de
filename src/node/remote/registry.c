#include "node/remote/registry.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/map.h"
#include "base/wait.h"
#include "node/node.h"
#include "node/remote/keeper.h"
#include <stdlib.h>

struct Remotes {
    Node *node;
    StrMap credentials; /* By alias. Constant. */
    Errands keepers;
    pthread_mutex_t lock;
    VEC(Remote)
    listed; /* Sorted by alias. Each holds its cluster; the figures are not kept here. */
    bool interrupted;
};

static bool load_credentials(Remotes *remotes, const RemoteConfig *config, Error *err)
{
    Arena *arena = remotes->node->arena;
    Credentials *credentials = arena_new(arena, Credentials);
    if (!credentials_load_remote(config->authorities_path, config->credentials_path, arena,
                                 credentials, err))
        return error_set(err, err->kind, "[cluster.remote.%.*s]: %s", STR_ARG(config->alias),
                         err->reason);
    credentials->verifies_host = config->verifies_host;
    str_map_put(arena, &remotes->credentials, config->alias, credentials);
    return true;
}

Remotes *remotes_create(Node *node, Error *err)
{
    Remotes *remotes = arena_new(node->arena, Remotes);
    *remotes = (Remotes){.node = node, .keepers = ERRANDS_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!remote_settings_check(&node->settings, node->arena, err))
        return NULL;
    RemoteConfigs configs = remote_configs_read(&node->settings, node->arena);
    VEC_FOR_EACH(config, &configs)
        if (config->credentials_path.len && !load_credentials(remotes, config, err))
            return NULL;
    return remotes;
}

static Remote *find_locked(const Remotes *remotes, Str alias)
{
    size_t at = str_lower_bound(remotes->listed.items, remotes->listed.len, sizeof(Remote), alias);
    return at < remotes->listed.len && str_equals(remotes->listed.items[at].alias, alias)
               ? &remotes->listed.items[at]
               : NULL;
}

static bool is_same_way(const RemoteWay *a, const RemoteWay *b)
{
    bool same = a->is_proxy == b->is_proxy && a->gateways == b->gateways &&
                a->sockets == b->sockets && a->addresses.len == b->addresses.len;
    for (size_t i = 0; same && i < a->addresses.len; i++)
        same = str_equals(a->addresses.items[i], b->addresses.items[i]);
    return same;
}

static RemoteCluster *keep_or_create_locked(Remotes *remotes, const RemoteConfig *config)
{
    const Remote *known = find_locked(remotes, config->alias);
    if (known && is_same_way(&known->cluster->way, &config->way))
        return remote_cluster_retain(known->cluster);
    const Credentials *credentials = str_map_get(&remotes->credentials, config->alias);
    Error err;
    RemoteCluster *cluster = remote_cluster_create(
        remotes->node, config, credentials ? credentials : &(Credentials){0}, &err);
    if (cluster)
        keeper_start(&remotes->keepers, cluster);
    else
        log_error("remote cluster [%.*s]: %s", STR_ARG(config->alias), err.reason);
    return cluster;
}

static void release_cluster(void *cluster)
{
    remote_cluster_release(cluster);
}

void remotes_configure(Remotes *remotes, const Settings *settings)
{
    Arena *scratch = arena_create(NULL);
    RemoteConfigs configs = remote_configs_read(settings, scratch);
    pthread_mutex_lock(&remotes->lock);
    __typeof__(remotes->listed) next = {0}, former = remotes->listed;
    VEC_FOR_EACH(config, &configs) {
        RemoteCluster *cluster = config->way.addresses.len && !remotes->interrupted
                                     ? keep_or_create_locked(remotes, config)
                                     : NULL;
        if (!cluster)
            continue;
        cluster->gauge.compression = config->compression;
        vec_push(NULL, &next,
                 (Remote){cluster->alias, config->skip_unavailable, config->deadline_millis,
                          .cluster = cluster});
    }
    remotes->listed = next;
    VEC_FOR_EACH(remote, &former) {
        RemoteCluster *cluster = remote->cluster;
        const Remote *successor = find_locked(remotes, remote->alias);
        if (!successor || successor->cluster != cluster)
            remote_cluster_retire(cluster);
        /* The last release waits for a thread, which the follower of the metadata must not. */
        errand_start(&remotes->keepers, release_cluster, cluster);
    }
    pthread_mutex_unlock(&remotes->lock);
    free(former.items);
    arena_free(scratch);
}

void remotes_interrupt(Remotes *remotes)
{
    pthread_mutex_lock(&remotes->lock);
    remotes->interrupted = true;
    VEC_FOR_EACH(remote, &remotes->listed) {
        remote_cluster_retire(remote->cluster);
        roster_close(remote->cluster->roster);
    }
    pthread_mutex_unlock(&remotes->lock);
}

void remotes_free(Remotes *remotes)
{
    remotes_interrupt(remotes);
    remotes_configure(remotes, &(Settings){0});
    errands_await(&remotes->keepers);
    pthread_mutex_destroy(&remotes->lock);
}

static Remote *hold_locked(const Remote *listed, Arena *arena)
{
    Remote *remote = arena_copy(arena, listed, sizeof *listed);
    RemoteCluster *cluster = remote_cluster_retain(listed->cluster);
    arena_defer(arena, release_cluster, cluster);
    remote->down = remote_cluster_status(cluster).down;
    remote->round_trip_nanos = cluster->gauge.round_trip_nanos;
    remote->bytes_per_second = cluster->gauge.plain_bytes_per_second;
    remote->turn = cluster->turns++;
    return remote;
}

RemoteList remotes_hold_all(Node *node, Arena *arena)
{
    Remotes *remotes = node->remotes;
    pthread_mutex_lock(&remotes->lock);
    RemoteList held = {arena_array(arena, Remote *, remotes->listed.len), remotes->listed.len};
    for (size_t i = 0; i < held.len; i++)
        held.items[i] = hold_locked(&remotes->listed.items[i], arena);
    pthread_mutex_unlock(&remotes->lock);
    return held;
}

bool error_no_such_remote(Error *err, Str alias)
{
    return error_set(err, ERR_NO_SUCH_REMOTE, "no such remote cluster: [%.*s]", STR_ARG(alias));
}

Remote *remote_hold(Node *node, Str alias, Arena *arena, Error *err)
{
    pthread_mutex_lock(&node->remotes->lock);
    const Remote *listed = find_locked(node->remotes, alias);
    Remote *remote = listed ? hold_locked(listed, arena) : NULL;
    pthread_mutex_unlock(&node->remotes->lock);
    if (!remote)
        error_no_such_remote(err, alias);
    return remote;
}

void remotes_await_first_attempts(Node *node)
{
    int64_t until = clock_millis() + setting_int(&setting_remote_connect_timeout, &node->settings);
    Arena *scratch = arena_create(NULL);
    bool held = cpu_pause();
    RemoteList all = remotes_hold_all(node, scratch);
    VEC_FOR_EACH(remote, &all)
        keeper_await_first_attempt((*remote)->cluster, until);
    arena_free(scratch);
    cpu_resume(held);
}

static void write_way(const RemoteWay *way, RemoteStatus status, JsonWriter *out)
{
    json_put_text(out, "mode", way->is_proxy ? "proxy" : "sniff");
    if (way->is_proxy) {
        json_put_string(out, "proxy_address", way->addresses.items[0]);
        json_put_text(out, "server_name", "");
        json_put_int(out, "num_proxy_sockets_connected", status.sockets);
        json_put_int(out, "max_proxy_socket_connections", way->sockets);
        return;
    }
    json_put_array(out, "seeds");
    VEC_FOR_EACH(seed, &way->addresses)
        json_string(out, *seed);
    json_end_array(out);
    json_put_int(out, "num_nodes_connected", status.nodes);
    json_put_int(out, "max_connections_per_cluster", way->gateways);
}

static void write_link(const Remote *remote, JsonWriter *out)
{
    json_put_object(out, "link");
    if (remote->round_trip_nanos)
        json_put_int(out, "round_trip_in_nanos", remote->round_trip_nanos);
    if (remote->bytes_per_second)
        json_put_int(out, "bytes_per_second", remote->bytes_per_second);
    json_put_bool(out, "compressed", gauge_wants_compression(&remote->cluster->gauge));
    json_put_bool(out, "down", remote->down);
    json_end_object(out);
}

void remotes_write_info(Node *node, Arena *arena, JsonWriter *out)
{
    RemoteList all = remotes_hold_all(node, arena);
    json_begin_object(out);
    VEC_FOR_EACH(item, &all) {
        const Remote *remote = *item;
        RemoteStatus status = remote_cluster_status(remote->cluster);
        json_key_str(out, remote->alias);
        json_begin_object(out);
        json_put_bool(out, "connected", status.nodes > 0);
        write_way(&remote->cluster->way, status, out);
        json_put_string(out, "initial_connect_timeout",
                        setting_str(&setting_remote_connect_timeout, &node->settings));
        json_put_bool(out, "skip_unavailable", remote->skip_unavailable);
        if (remote->cluster->credentials.secret.len)
            json_put_text(out, "cluster_credentials", "::es_redacted::");
        write_link(remote, out);
        json_end_object(out);
    }
    json_end_object(out);
}
