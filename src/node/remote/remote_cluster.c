#include "node/remote/remote_cluster.h"
#include "base/hash.h"
#include "base/wait.h"
#include "http/url.h"
#include "node/node.h"

enum { KEEPER_BYTES = 64 << 20 };

static bool has_str(StrList list, Str wanted)
{
    VEC_FOR_EACH(item, &list)
        if (str_equals(*item, wanted))
            return true;
    return false;
}

static void copy_addresses(RemoteCluster *cluster, StrList addresses)
{
    Arena *arena = cluster->arena;
    StrList *urls = &cluster->seed_urls;
    cluster->way.addresses.items = arena_array(arena, Str, addresses.len);
    urls->items = arena_array(arena, Str, addresses.len);
    for (size_t i = 0; i < addresses.len; i++) {
        cluster->way.addresses.items[i] = arena_copy_str(arena, addresses.items[i]);
        Str host;
        int port;
        if (urls->len == REMOTE_MAX_SEEDS ||
            !remote_address_parse(addresses.items[i], &host, &port))
            continue;
        Str url = url_of_server(arena, cluster->credentials.secret.len > 0, host, port);
        if (!has_str(*urls, url))
            urls->items[urls->len++] = url;
    }
}

RemoteCluster *remote_cluster_create(Node *node, const RemoteConfig *config,
                                     const Credentials *credentials, Error *err)
{
    Arena *arena = arena_create(NULL);
    RemoteCluster *cluster = arena_new(arena, RemoteCluster);
    *cluster = (RemoteCluster){.arena = arena,
                               .references = 1,
                               .node = node,
                               .alias = arena_copy_str(arena, config->alias),
                               .way = config->way,
                               .credentials = *credentials,
                               .gauge = GAUGE_INIT,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    timed_condition_init(&cluster->changed);
    task_begin(&cluster->keeping, NULL, KEEPER_BYTES);
    copy_addresses(cluster, config->way.addresses);
    PeerRealm realm = {cluster->alias, str_from(node->id), &cluster->credentials,
                       transport_traffic(node->transport), &cluster->gauge};
    cluster->roster = roster_start(&realm, PEER_PATIENCE_MILLIS, err);
    if (!cluster->roster) {
        remote_cluster_release(cluster);
        return NULL;
    }
    remote_cluster_set_members(cluster, NULL, 0);
    return cluster;
}

RemoteCluster *remote_cluster_retain(RemoteCluster *cluster)
{
    cluster->references++;
    return cluster;
}

static void release_gateways(const Gateways *gateways)
{
    for (size_t i = 0; i < gateways->len; i++)
        peer_release(gateways->items[i].peer);
}

void remote_cluster_release(RemoteCluster *cluster)
{
    if (--cluster->references > 0)
        return;
    release_gateways(&cluster->gateways);
    roster_free(cluster->roster);
    task_end(&cluster->keeping);
    pthread_cond_destroy(&cluster->changed);
    pthread_mutex_destroy(&cluster->lock);
    arena_free(cluster->arena);
}

void remote_cluster_retire(RemoteCluster *cluster)
{
    pthread_mutex_lock(&cluster->lock);
    cluster->keeping.cancelled = true;
    pthread_cond_broadcast(&cluster->changed);
    pthread_mutex_unlock(&cluster->lock);
}

static const Gateway *find_gateway(const Gateways *gateways, const Peer *peer)
{
    for (size_t i = 0; i < gateways->len; i++)
        if (gateways->items[i].peer == peer)
            return &gateways->items[i];
    return NULL;
}

/* Returns whether it is new. */
static bool add_gateway(RemoteCluster *cluster, Gateways *next, Str id, bool even_if_down)
{
    Error ignored;
    Peer *peer = roster_find(cluster->roster, id, &ignored);
    if (!peer || (peer->down && !even_if_down) || find_gateway(next, peer)) {
        peer_release(peer);
        return false;
    }
    const Gateway *known = find_gateway(&cluster->gateways, peer);
    next->items[next->len++] = known ? *known : (Gateway){peer, false};
    return !known;
}

static void enrol(RemoteCluster *cluster, const PeerAddress *members, size_t count)
{
    Arena *scratch = arena_create(NULL);
    VEC(PeerAddress) all = {0};
    VEC_FOR_EACH(url, &cluster->seed_urls)
        vec_push(scratch, &all, (PeerAddress){*url, STR_NONE, *url});
    for (size_t i = 0; i < count; i++)
        vec_push(scratch, &all, members[i]);
    roster_set(cluster->roster, all.items, all.len);
    arena_free(scratch);
}

bool remote_cluster_set_members(RemoteCluster *cluster, const PeerAddress *members, size_t count)
{
    enrol(cluster, members, count);
    Gateways next = {0}, former = cluster->gateways;
    bool any_new = false;
    /* So that this cluster's nodes spread over those of the other. */
    uint64_t first = (uint32_t)hash_bytes(cluster->node->id, UUID_LEN, 0);
    for (size_t i = 0; i < count && next.len < cluster->way.gateways; i++)
        any_new |= add_gateway(cluster, &next, members[(first + i) % count].id, false);
    next.chosen = next.len;
    VEC_FOR_EACH(url, &cluster->seed_urls)
        any_new |= add_gateway(cluster, &next, *url, true);
    next.chosen = next.chosen ? next.chosen : next.len;

    for (size_t i = 0; i < former.len; i++)
        if (!find_gateway(&next, former.items[i].peer))
            former.items[i].peer->warm_links = 0;
    for (size_t i = 0; i < next.len; i++)
        next.items[i].peer->warm_links =
            i < next.chosen ? (unsigned)((cluster->way.sockets + next.chosen - 1) / next.chosen)
                            : 0;
    pthread_mutex_lock(&cluster->lock);
    cluster->gateways = next;
    pthread_mutex_unlock(&cluster->lock);
    release_gateways(&former);
    return any_new;
}

static Peer *pick_locked(const Gateways *gateways, unsigned turn, bool only_answering,
                         uint64_t *tried)
{
    for (size_t i = 0; i < gateways->len; i++) {
        size_t at = i < gateways->chosen ? (turn + i) % gateways->chosen : i;
        const Gateway *gateway = &gateways->items[at];
        if (*tried >> at & 1 || gateway->peer->down || (only_answering && !gateway->answered))
            continue;
        *tried |= UINT64_C(1) << at;
        return peer_retain(gateway->peer);
    }
    return NULL;
}

Peer *remote_cluster_pick(RemoteCluster *cluster, unsigned turn, uint64_t *tried, Error *err)
{
    pthread_mutex_lock(&cluster->lock);
    Peer *peer = pick_locked(&cluster->gateways, turn, true, tried);
    peer = peer ? peer : pick_locked(&cluster->gateways, turn, false, tried);
    const Error *last = &cluster->last_failure;
    if (!peer)
        error_set(err, last->kind == ERR_FORBIDDEN ? ERR_FORBIDDEN : ERR_NODE_UNREACHABLE,
                  "remote cluster [%s] is down, and is retried in the background: %s",
                  cluster->alias.ptr, last->kind ? last->reason : "it does not answer pings");
    pthread_mutex_unlock(&cluster->lock);
    return peer;
}

RemoteStatus remote_cluster_status(RemoteCluster *cluster)
{
    RemoteStatus status = {.down = true};
    bool seed_answers = false;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->gateways.len; i++) {
        const Gateway *gateway = &cluster->gateways.items[i];
        status.down &= gateway->peer->down;
        if (gateway->peer->down || !gateway->answered)
            continue;
        seed_answers |= i >= cluster->gateways.chosen;
        status.nodes += i < cluster->gateways.chosen;
        status.sockets += (unsigned)peer_link_count(gateway->peer);
    }
    pthread_mutex_unlock(&cluster->lock);
    unsigned connecting = cluster->connecting;
    status.sockets -= MIN(status.sockets, connecting);
    status.nodes = MAX(status.nodes, (unsigned)seed_answers);
    return status;
}
