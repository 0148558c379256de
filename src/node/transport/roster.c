#include "node/transport/roster.h"
#include "base/memory.h"
#include "node/transport/pinger.h"

struct Roster {
    PeerRealm realm;
    Pingers *pingers;
    pthread_mutex_t lock;
    Peer **peers; /* Sorted by id. */
    size_t count;
    bool closed;
};

static const char stopping[] = "this node is stopping";

Roster *roster_start(const PeerRealm *realm, int64_t patience_millis, Error *err)
{
    Pingers *pingers = pingers_start(patience_millis, err);
    if (!pingers)
        return NULL;
    Roster *roster = memory_new(Roster);
    *roster = (Roster){.realm = *realm, .pingers = pingers, .lock = PTHREAD_MUTEX_INITIALIZER};
    return roster;
}

void roster_free(Roster *roster)
{
    if (!roster)
        return;
    roster_close(roster);
    pingers_stop(roster->pingers);
    pthread_mutex_destroy(&roster->lock);
    free(roster);
}

static int compare_id(const void *id, const void *peer)
{
    return str_compare(*(const Str *)id, (*(Peer *const *)peer)->address.id);
}

static int compare_peers(const void *a, const void *b)
{
    return compare_id(&(*(Peer *const *)a)->address.id, b);
}

static Peer *find_locked(const Roster *roster, Str id)
{
    Peer **found = roster->count
                       ? bsearch(&id, roster->peers, roster->count, sizeof(Peer *), compare_id)
                       : NULL;
    return found ? *found : NULL;
}

static Peer *keep_or_create_locked(Roster *roster, const PeerAddress *address)
{
    Peer *peer = find_locked(roster, address->id);
    if (peer && str_equals(peer->address.session, address->session) &&
        str_equals(peer->address.url, address->url))
        return peer_retain(peer);
    peer = peer_create(&roster->realm, address);
    pingers_add(roster->pingers, peer);
    return peer;
}

static void replace(Roster *roster, const PeerAddress *addresses, size_t count, bool closes)
{
    pthread_mutex_lock(&roster->lock);
    roster->closed |= closes;
    count = roster->closed ? 0 : count;
    Peer **peers = count ? memory_array(Peer *, count) : NULL, **former = roster->peers;
    size_t former_count = roster->count;
    for (size_t i = 0; i < count; i++)
        peers[i] = keep_or_create_locked(roster, &addresses[i]);
    if (count)
        qsort(peers, count, sizeof(Peer *), compare_peers);
    roster->peers = peers;
    roster->count = count;
    for (size_t i = 0; i < former_count; i++) {
        const Peer *successor = find_locked(roster, former[i]->address.id);
        if (successor != former[i])
            former[i]->gone = closes      ? stopping
                              : successor ? "it has restarted"
                                          : "it has left the cluster";
    }
    pthread_mutex_unlock(&roster->lock);
    for (size_t i = 0; i < former_count; i++)
        peer_release(former[i]);
    free(former);
}

void roster_set(Roster *roster, const PeerAddress *addresses, size_t count)
{
    replace(roster, addresses, count, false);
}

void roster_close(Roster *roster)
{
    replace(roster, NULL, 0, true);
}

Peer *roster_find(Roster *roster, Str id, Error *err)
{
    pthread_mutex_lock(&roster->lock);
    Peer *peer = find_locked(roster, id);
    if (peer)
        peer_retain(peer);
    else
        error_set(err, ERR_NODE_UNREACHABLE, "cannot reach node [%.*s]: %s", STR_ARG(id),
                  roster->closed ? stopping : "it is not in the cluster");
    pthread_mutex_unlock(&roster->lock);
    return peer;
}
