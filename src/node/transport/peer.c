#include "node/transport/peer.h"
#include "base/wait.h"
#include "node/transport/protocol.h"
#include <stdlib.h>

enum { LATENCY_SAMPLES = 8 };

Peer *peer_create(const PeerRealm *realm, const PeerAddress *address)
{
    Arena *arena = arena_create(NULL);
    Peer *peer = arena_new(arena, Peer);
    peer->arena = arena;
    peer->realm = realm;
    peer->address.id = arena_copy_str(arena, address->id);
    peer->address.session = arena_copy_str(arena, address->session);
    peer->address.url = arena_copy_str(arena, address->url);
    peer->references = 1;
    pthread_mutex_init(&peer->lock, NULL);
    return peer;
}

Peer *peer_retain(Peer *peer)
{
    peer->references++;
    return peer;
}

void peer_release(Peer *peer)
{
    if (!peer || --peer->references > 0)
        return;
    peer_close_idle(peer, 0, 0);
    free(peer->idle.items);
    pthread_mutex_destroy(&peer->lock);
    arena_free(peer->arena);
}

HttpLink *peer_open_link(const Peer *peer, Error *err)
{
    const Credentials *credentials = peer->realm->credentials;
    Buf login = {0};
    if (credentials->secret.len)
        buf_format(&login, "Authorization: " PEER_SECRET_SCHEME "%.*s",
                   STR_ARG(credentials->secret));
    const char *const headers[] = {"Content-Type: " PEER_CALL_TYPE, login.data, NULL};
    HttpLinkConfig config = {peer->address.url.ptr, headers, credentials->authority,
                             credentials->verifies_host};
    HttpLink *link = http_link_create(&config, err);
    buf_free(&login);
    traffic_add(&peer->realm->traffic->connections_opened, link != NULL);
    return link;
}

HttpLink *peer_take_link(Peer *peer, Error *err)
{
    pthread_mutex_lock(&peer->lock);
    HttpLink *link = peer->idle.len ? peer->idle.items[--peer->idle.len].link : NULL;
    pthread_mutex_unlock(&peer->lock);
    return link ? link : peer_open_link(peer, err);
}

void peer_return_link(Peer *peer, HttpLink *link)
{
    if (http_link_state(link) != HTTP_LINK_IDLE) {
        http_link_free(link);
        return;
    }
    pthread_mutex_lock(&peer->lock);
    vec_push(NULL, &peer->idle, (IdleLink){link, clock_millis()});
    pthread_mutex_unlock(&peer->lock);
}

static HttpLink *take_oldest(Peer *peer, int64_t idle_since_millis, size_t keep)
{
    HttpLink *link = NULL;
    pthread_mutex_lock(&peer->lock);
    IdleLink *idle = peer->idle.items;
    if (peer->idle.len > keep && idle->since_millis <= idle_since_millis) {
        link = idle->link;
        memmove(idle, idle + 1, --peer->idle.len * sizeof *idle);
    }
    pthread_mutex_unlock(&peer->lock);
    return link;
}

void peer_close_idle(Peer *peer, int64_t idle_millis, size_t keep)
{
    int64_t since = clock_millis() - idle_millis;
    for (HttpLink *link; (link = take_oldest(peer, since, keep));)
        http_link_free(link);
}

bool peer_drop_closed(Peer *peer)
{
    pthread_mutex_lock(&peer->lock);
    size_t before = peer->idle.len, kept = 0;
    VEC_FOR_EACH(idle, &peer->idle) {
        if (http_link_is_open(idle->link))
            peer->idle.items[kept++] = *idle;
        else
            http_link_free(idle->link);
    }
    peer->idle.len = kept;
    pthread_mutex_unlock(&peer->lock);
    return kept < before;
}

size_t peer_link_count(Peer *peer)
{
    pthread_mutex_lock(&peer->lock);
    size_t count = peer->idle.len + peer->in_flight;
    pthread_mutex_unlock(&peer->lock);
    return count;
}

/* A race loses one sample at worst. */
void peer_note_latency(Peer *peer, int64_t nanos)
{
    int64_t average = peer->latency_nanos;
    peer->latency_nanos = average ? average + (nanos - average) / LATENCY_SAMPLES : nanos;
}
