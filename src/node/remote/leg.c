#include "node/remote/leg.h"
#include "base/clock.h"
#include "base/units.h"
#include "node/remote/remote_cluster.h"

struct RemoteLeg {
    Remote remote;
    PeerCall call;
    Flight *flight;
    Budget *budget;
    uint64_t tried;
    int64_t waiting_since_nanos; /* 0 while the reader has a frame to work on. */
};

static bool take_off(RemoteLeg *leg, Error *err)
{
    Peer *peer = remote_cluster_pick(leg->remote.cluster, leg->remote.turn, &leg->tried, err);
    if (!peer)
        return false;
    flight_land(leg->flight);
    flight_start(leg->flight, peer, &leg->call, leg->budget);
    peer_release(peer);
    return true;
}

RemoteLeg *remote_leg_begin(const PeerCall *call, Flight *flight, Arena *arena)
{
    RemoteLeg *leg = arena_new(arena, RemoteLeg);
    *leg = (RemoteLeg){*call->remote, *call, flight, arena_budget(arena), 0, clock_nanos()};
    leg->call.body = arena_copy_str(arena, call->body);
    remote_cluster_retain(leg->remote.cluster);
    if (!take_off(leg, &flight->error))
        flight->failed = true;
    return leg;
}

void remote_leg_end(RemoteLeg *leg)
{
    if (leg)
        remote_cluster_release(leg->remote.cluster);
}

static void reroute(RemoteLeg *leg)
{
    const Flight *flight = leg->flight;
    Error ignored;
    while (flight->failed && flight->error.kind == ERR_NODE_UNREACHABLE &&
           flight->form != REPLY_STREAM && take_off(leg, &ignored))
        continue;
}

static bool is_overdue(RemoteLeg *leg)
{
    if (leg->remote.deadline_millis == 0)
        return false;
    int64_t now = clock_nanos();
    leg->waiting_since_nanos = leg->waiting_since_nanos ? leg->waiting_since_nanos : now;
    return (now - leg->waiting_since_nanos) / NANOS_PER_MILLI >= leg->remote.deadline_millis;
}

static void expire(RemoteLeg *leg)
{
    error_set(&leg->flight->error, ERR_TIMEOUT,
              "remote cluster [%.*s] did not answer within its deadline of [%s]",
              STR_ARG(leg->remote.alias), units_format_millis(leg->remote.deadline_millis).text);
    leg->flight->peer->suspected = true;
    flight_give_up(leg->flight);
}

bool remote_leg_is_sending(RemoteLeg *leg)
{
    reroute(leg);
    if (flight_is_sending(leg->flight) && is_overdue(leg))
        expire(leg);
    return flight_is_sending(leg->flight);
}

static Frame take_frame(RemoteLeg *leg)
{
    reroute(leg);
    return flight_take_frame(leg->flight);
}

Frame remote_leg_take_frame(RemoteLeg *leg)
{
    Flight *flight = leg->flight;
    Frame frame = take_frame(leg);
    while (frame.kind == FRAME_INCOMPLETE && is_overdue(leg)) {
        /* What came while this thread did other work was not late. */
        size_t before = flight->received.len - flight->consumed;
        flights_wait(&flight, 1, 0);
        if (flight->link && flight->received.len - flight->consumed == before)
            expire(leg);
        frame = take_frame(leg);
    }
    if (frame.kind != FRAME_INCOMPLETE)
        leg->waiting_since_nanos = 0;
    return frame;
}
