/* One run of another node: an address, the credentials for it, and a pool of connections. It knows
 * nothing of this node's cluster. Counted by reference, and safe from any thread. */
#pragma once
#include "base/vec.h"
#include "http/link.h"
#include "node/transport/credentials.h"
#include "node/transport/transport.h"
#include <pthread.h>

typedef struct Traffic {
    _Atomic int64_t sent_count, sent_bytes, received_count, received_bytes;
    _Atomic int64_t connections_opened, failed_calls;
} Traffic;

/* What the peers in one cluster share. It outlives them. */
typedef struct PeerRealm {
    Str cluster;
    Str sender; /* This node's id. */
    const Credentials *credentials;
    Traffic *traffic;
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
/* Keeps the link if it is idle, and hangs up otherwise. */
void peer_return_link(Peer *peer, HttpLink *link);
void peer_close_idle(Peer *peer, int64_t idle_millis);
void peer_note_latency(Peer *peer, int64_t nanos);

static inline void traffic_add(_Atomic int64_t *counter, size_t amount)
{
    atomic_fetch_add_explicit(counter, (int64_t)amount, memory_order_relaxed);
}
