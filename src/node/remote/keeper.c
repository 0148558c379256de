#include "node/remote/keeper.h"
#include "base/wait.h"
#include "codec/transfer.h"
#include "node/node.h"
#include "node/transport/flight.h"

enum {
    TICK_MILLIS = 100,
    HEARTBEAT_MILLIS = 30000,
    RETRY_MILLIS = 500,
    WARMING_RETRY_MILLIS = 5000,
    LAGGARD_MILLIS = 1000,
    MAX_MEMBERS = 4096,
};

#define GREETING "greeting of another cluster"

typedef VEC(PeerAddress) PeerAddresses;

static void transfer_members(Transfer *t, PeerAddresses *members)
{
    transfer_vec(t, members, MAX_MEMBERS);
    VEC_FOR_EACH(member, members) {
        transfer_str(t, &member->id);
        transfer_str(t, &member->url);
    }
}

static bool on_greeting(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    PeerAddresses addresses = {0};
    const Members *members = cluster_state(request->node->cluster, arena)->members;
    VEC_FOR_EACH(member, members)
        if (member->transport_url.len && addresses.len < MAX_MEMBERS)
            vec_push(arena, &addresses, (PeerAddress){member->id, STR_NONE, member->transport_url});
    Transfer out = transfer_begin_writing(request->out, arena, err);
    transfer_members(&out, &addresses);
    return transfer_end(&out, GREETING) && peer_check_read(&request->in, err);
}

const PeerAction remote_greet_action = {"remote/greet", on_greeting,
                                        PEER_RESERVED | PEER_NO_SLOT | PEER_FOR_REMOTES};

typedef struct Probe {
    Flight flight;
    Frame outcome; /* FRAME_INCOMPLETE if it was not waited for. */
} Probe;

static void land(void *flight)
{
    flight_land(flight);
}

static Probe *new_probe(Arena *scratch)
{
    Probe *probe = arena_new(scratch, Probe);
    arena_defer(scratch, land, &probe->flight);
    return probe;
}

/* Once one has succeeded, a silent node is not allowed to hold up the news of the others. */
static void fly(Probe *const *probes, size_t count, Arena *scratch)
{
    Flight **flying = arena_array(scratch, Flight *, count);
    int64_t start = clock_millis(), until = INT64_MAX;
    for (size_t len = count; len && clock_millis() < until;) {
        len = 0;
        for (Probe *const *probe = probes; probe < probes + count; probe++) {
            if (!(*probe)->flight.ended)
                (*probe)->outcome = flight_take_frame(&(*probe)->flight);
            if (!(*probe)->flight.ended)
                flying[len++] = &(*probe)->flight;
            else if ((*probe)->outcome.kind == FRAME_LAST)
                until = MIN(until, 2 * clock_millis() - start + LAGGARD_MILLIS);
        }
        flights_wait(flying, len, FLIGHT_TICK_MILLIS);
    }
}

static int64_t connect_timeout(const RemoteCluster *cluster)
{
    return setting_int(&setting_remote_connect_timeout, &cluster->node->settings);
}

static bool read_members(Str greeting, Arena *scratch, PeerAddresses *members, Error *err)
{
    WireReader in = wire_reader(greeting);
    Transfer t = transfer_begin_reading(&in, scratch, err);
    *members = (PeerAddresses){0};
    transfer_members(&t, members);
    return transfer_end(&t, GREETING);
}

static void note_answer(RemoteCluster *cluster, Gateway *gateway, bool answered, const Error *why)
{
    pthread_mutex_lock(&cluster->lock);
    gateway->answered = answered;
    if (!answered && why->kind)
        cluster->last_failure = *why;
    pthread_mutex_unlock(&cluster->lock);
    /* Even a refusal is taken up by the pinger, so that it is logged and calls fail at once. */
    if (!answered)
        gateway->peer->suspected = true;
}

typedef struct Keeper {
    RemoteCluster *cluster;
    Buf greeting; /* The last that came: its other members are tried if no gateway answers. */
    int64_t greeted_millis, warming_due_millis;
} Keeper;

/* Returns whether it has found new gateways. */
static bool greet(Keeper *keeper, Arena *scratch)
{
    RemoteCluster *cluster = keeper->cluster;
    Gateways *gateways = &cluster->gateways;
    PeerCall call = {.action = &remote_greet_action,
                     .task = &cluster->keeping,
                     .timeout_millis = connect_timeout(cluster)};
    Probe **greetings = arena_array(scratch, Probe *, gateways->len);
    bool was_down[COUNT_OF(gateways->items)], any = false;
    for (size_t i = 0; i < gateways->len; i++) {
        greetings[i] = new_probe(scratch);
        was_down[i] = gateways->items[i].peer->down;
        flight_start(&greetings[i]->flight, gateways->items[i].peer, &call, NULL);
    }
    fly(greetings, gateways->len, scratch);
    PeerAddresses members;
    for (size_t i = 0; i < gateways->len; i++) {
        Frame outcome = greetings[i]->outcome;
        Error *why = &greetings[i]->flight.error;
        bool answered =
            outcome.kind == FRAME_LAST && read_members(outcome.bytes, scratch, &members, why);
        if (answered && !any) {
            keeper->greeting.len = 0;
            buf_append_str(&keeper->greeting, outcome.bytes);
        }
        any |= answered;
        note_answer(cluster, &gateways->items[i], answered, was_down[i] ? &(Error){0} : why);
    }
    Error ignored;
    return !cluster->way.is_proxy && keeper->greeting.len &&
           read_members(buf_str(&keeper->greeting), scratch, &members, &ignored) &&
           remote_cluster_set_members(cluster, members.items, members.len);
}

/* Returns whether every connection that it tried was made. */
static bool warm(RemoteCluster *cluster, Arena *scratch)
{
    VEC(Probe *) pings = {0};
    for (size_t i = 0; i < cluster->gateways.chosen; i++) {
        const Gateway *gateway = &cluster->gateways.items[i];
        if (!gateway->answered || gateway->peer->down)
            continue;
        for (size_t n = peer_link_count(gateway->peer); n < gateway->peer->warm_links; n++) {
            Probe *ping = new_probe(scratch);
            cluster->connecting++;
            flight_start_warming(&ping->flight, gateway->peer, &cluster->keeping,
                                 connect_timeout(cluster));
            vec_push(scratch, &pings, ping);
        }
    }
    if (pings.len)
        fly(pings.items, pings.len, scratch);
    VEC_FOR_EACH(ping, &pings)
        if ((*ping)->outcome.kind != FRAME_LAST)
            return false;
    return true;
}

static bool is_greeting_due(const RemoteCluster *cluster, int64_t since_millis)
{
    bool lost = false, doubtful = false;
    for (size_t i = 0; i < cluster->gateways.len; i++) {
        const Gateway *gateway = &cluster->gateways.items[i];
        lost |= peer_drop_closed(gateway->peer);
        /* One that is down is the pinger's business, once it has been noted and replaced. */
        doubtful |= gateway->answered == gateway->peer->down;
    }
    return lost || since_millis >= (doubtful ? RETRY_MILLIS : HEARTBEAT_MILLIS);
}

static void tend(Keeper *keeper, Arena *scratch)
{
    RemoteCluster *cluster = keeper->cluster;
    bool is_first = !cluster->was_tried;
    if (is_first || is_greeting_due(cluster, clock_millis() - keeper->greeted_millis)) {
        if (greet(keeper, scratch))
            greet(keeper, scratch);
        keeper->greeted_millis = clock_millis();
    }
    if (clock_millis() >= keeper->warming_due_millis && !warm(cluster, scratch))
        keeper->warming_due_millis = clock_millis() + WARMING_RETRY_MILLIS;
    /* So far the round trip was measured only together with connecting. */
    if (is_first && remote_cluster_status(cluster).nodes)
        greet(keeper, scratch);
}

static void keep(void *subject)
{
    RemoteCluster *cluster = subject;
    Arena *scratch = cluster->keeping.arena;
    Keeper keeper = {.cluster = cluster};
    while (!cluster->keeping.cancelled) {
        tend(&keeper, scratch);
        arena_reset(scratch);
        cluster->connecting = 0;
        pthread_mutex_lock(&cluster->lock);
        if (!cluster->was_tried)
            pthread_cond_broadcast(&cluster->changed);
        cluster->was_tried = true;
        if (!cluster->keeping.cancelled)
            timed_condition_wait(&cluster->changed, &cluster->lock, clock_millis() + TICK_MILLIS);
        pthread_mutex_unlock(&cluster->lock);
    }
    buf_free(&keeper.greeting);
    remote_cluster_release(cluster);
}

void keeper_start(Errands *keepers, RemoteCluster *cluster)
{
    errand_start(keepers, keep, remote_cluster_retain(cluster));
}

void keeper_await_first_attempt(RemoteCluster *cluster, int64_t until_millis)
{
    pthread_mutex_lock(&cluster->lock);
    while (!cluster->was_tried && !cluster->keeping.cancelled && clock_millis() < until_millis)
        timed_condition_wait(&cluster->changed, &cluster->lock, until_millis);
    pthread_mutex_unlock(&cluster->lock);
}
