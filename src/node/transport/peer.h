/* One run of another node: an address, the credentials for it, and a pool of connections. It knows
 * nothing of this node's cluster. Counted by reference, and safe from any thread. */
#pragma once
#include "base/vec.h"
#include "http/link.h"
#include "node/transport/credentials.h"
#include "node/transport/gauge.h"
#include "node/transport/transport.h"
#include <pthread.h>

/* How long a peer may usually leave pings unanswered. */
enum { PEER_PATIENCE_MILLIS = 3000 };

typedef struct Traffic {
    _Atomic int64_t sent_count, sent_bytes, received_count, received_bytes;
    _Atomic int64_t connections_opened, failed_calls;
} Traffic;

Traffic *transport_traffic(Transport *transport);

/* What the peers in one cluster share. It outlives them. */
typedef struct PeerRealm {
    Str cluster;
    Str sender; /* This node's id. */
    const Credentials *credentials;
    Traffic *traffic;
    /* Set if the cluster is a remote one, and then `cluster` is its alias. A peer that is known by
     * its address alone has that as its id. */
    Gauge *remote;
} PeerRealm;

typedef struct IdleLink {
    HttpLink *link;
    int64_t since_millis;
} IdleLink;

typedef struct Peer {
    Arena *arena;
    const PeerRealm *realm;
    PeerAddress address;
    _Atomic unsigned references;

    _Atomic(const char *) gone; /* Why, once it will never be called again. */
    _Atomic bool down;          /* It does not answer pings. */
    _Atomic unsigned outages;   /* How often it has gone down. */
    _Atomic bool suspected;     /* Set by calls, to ask for a ping. */
    _Atomic bool heard;         /* Set by calls that get an answer. */

    _Atomic unsigned warm_links; /* So many are kept, however long they are idle. */
    _Atomic unsigned in_flight;
    _Atomic int64_t latency_nanos;

    pthread_mutex_t lock;
    VEC(IdleLink) idle; /* Oldest first. */
} Peer;

Peer *peer_create(const PeerRealm *realm, const PeerAddress *address);
Peer *peer_retain(Peer *peer);
void peer_release(Peer *peer);

/* An idle connection or a new one. Never waits. */
HttpLink *peer_take_link(Peer *peer, Error *err);
HttpLink *peer_open_link(const Peer *peer, Error *err);
/* Keeps the link if it is idle, and hangs up otherwise. */
void peer_return_link(Peer *peer, HttpLink *link);
void peer_close_idle(Peer *peer, int64_t idle_millis, size_t keep);
/* Drops the idle links that the other side has closed. Returns whether there were any. */
bool peer_drop_closed(Peer *peer);
/* Those that are idle or in use. */
size_t peer_link_count(Peer *peer);
void peer_note_latency(Peer *peer, int64_t nanos);

static inline void traffic_add(_Atomic int64_t *counter, size_t amount)
{
    atomic_fetch_add_explicit(counter, (int64_t)amount, memory_order_relaxed);
}
