/* The caller's side. Every call is a stream of frames, from a flight or from this node's own
 * handler; a plain call is one that is read to its end. */
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/warrant.h"
#include "node/node.h"
#include "node/remote/leg.h"
#include "node/transport/flight.h"
#include "node/transport/handling.h"
#include "node/transport/state.h"

typedef struct OwnCall {
    Handling handling;
    Task *caller;
} OwnCall;

struct PeerStream {
    OwnCall *own;   /* NULL for a call to a peer. */
    Flight flight;  /* Of an own call, only `ended`, `failed` and `error` are used. */
    RemoteLeg *leg; /* Set for a call to another cluster. */
    Frame ahead;    /* Taken by peer_streams_await, and not yet read. */
    Buf reply;      /* What a plain call has gathered. */
    bool failed;    /* Its reader has met the failure. */
};

static Peer *find_peer(Node *node, Str id, Error *err)
{
    if (node->transport && node->transport->roster)
        return roster_find(node->transport->roster, id, err);
    error_set(err, ERR_NODE_UNREACHABLE, "cannot reach node [%.*s]: this node is in no cluster",
              STR_ARG(id));
    return NULL;
}

PeerLoad peer_load(Node *node, Str id)
{
    Error err;
    if (str_is(id, node->id))
        return (PeerLoad){.reachable = true};
    Peer *peer = find_peer(node, id, &err);
    PeerLoad load = {0};
    if (peer)
        load = (PeerLoad){!peer->down, peer->in_flight, peer->latency_nanos};
    peer_release(peer);
    return load;
}

static bool caller_has_ended(void *subject)
{
    Task *caller = ((OwnCall *)subject)->caller;
    return caller->cancelled || (caller->abandoned && caller->abandoned(caller->abandoned_context));
}

static OwnCall *begin_own(Node *node, const PeerCall *call, Arena *arena)
{
    OwnCall *own = arena_new(arena, OwnCall);
    handling_begin(&own->handling, node, call->action);
    Task *task = &own->handling.task;
    task->caller = caller_hold(peer_call_caller(call), task->arena);
    own->handling.need = (Need)warrant_now().need;
    char *padded = arena_alloc(task->arena, call->body.len + BUF_PADDING);
    if (call->body.len)
        memcpy(padded, call->body.ptr, call->body.len);
    own->handling.request.in = wire_reader((Str){padded, call->body.len});
    own->handling.request.sender = str_from(node->id);
    if (call->action->flags & PEER_RESERVED)
        return own;
    if (call->timeout_millis > 0)
        task->deadline_nanos =
            task->start_nanos + MIN(call->timeout_millis, INT32_MAX) * NANOS_PER_MILLI;
    if (call->task) {
        int64_t deadline = call->task->deadline_nanos;
        if (deadline && (!task->deadline_nanos || deadline < task->deadline_nanos))
            task->deadline_nanos = deadline;
        own->caller = call->task;
        task->cancelled = call->task->cancelled;
        task->abandoned = caller_has_ended;
        task->abandoned_context = own;
    }
    return own;
}

static void hang_up(PeerStream *stream)
{
    if (stream->own)
        handling_end(&stream->own->handling);
    stream->own = NULL;
    /* HTTP's end follows the last frame closely, and the connection can be kept if it is there. */
    if (stream->flight.ended && stream->flight.link)
        flights_wait((Flight *[]){&stream->flight}, 1, 0);
    flight_land(&stream->flight);
    remote_leg_end(stream->leg);
    stream->leg = NULL;
}

static void close_stream(void *subject)
{
    PeerStream *stream = subject;
    stream->flight.task = NULL;
    hang_up(stream);
    buf_free(&stream->reply);
}

static PeerStream *begin(Node *node, const PeerCall *call, Arena *arena)
{
    PeerStream *stream = arena_new(arena, PeerStream);
    arena_defer(arena, close_stream, stream);
    if (call->remote) {
        stream->leg = remote_leg_begin(call, &stream->flight, arena);
        return stream;
    }
    if (str_is(call->node, node->id)) {
        stream->own = begin_own(node, call, arena);
        return stream;
    }
    Peer *peer = find_peer(node, call->node, &stream->flight.error);
    if (peer)
        flight_start(&stream->flight, peer, call, arena_budget(arena));
    else
        stream->flight.failed = true;
    peer_release(peer);
    return stream;
}

/* Never waits for a peer. */
static Frame take_frame(PeerStream *stream)
{
    if (stream->leg)
        return remote_leg_take_frame(stream->leg);
    if (!stream->own)
        return flight_take_frame(&stream->flight);
    Handling *handling = &stream->own->handling;
    FrameKind kind = handling_step(handling, &stream->flight.error);
    buf_reserve(&handling->out, 0);
    stream->flight.ended = kind != FRAME_MORE;
    stream->flight.failed = kind == FRAME_ERROR;
    return (Frame){kind, buf_str(&handling->out)};
}

static bool is_sending(PeerStream *stream)
{
    return stream->leg ? remote_leg_is_sending(stream->leg) : flight_is_sending(&stream->flight);
}

/* Returns their flights, once all are sent. */
static Flight **send_all(Node *node, const PeerCall *calls, size_t count, Arena *arena,
                         PeerStream **streams)
{
    Flight **flights = arena_array(arena, Flight *, count);
    for (size_t i = 0; i < count; i++) {
        streams[i] = begin(node, &calls[i], arena);
        flights[i] = &streams[i]->flight;
    }
    for (;;) {
        bool sending = false;
        for (size_t i = 0; i < count; i++)
            sending |= is_sending(streams[i]);
        if (!sending)
            return flights;
        flights_wait(flights, count, FLIGHT_TICK_MILLIS);
    }
}

/* After cpu_pause. This node's own handler may have taken a slot since. */
static void restore_slot(bool held)
{
    if (held)
        cpu_acquire();
    else
        cpu_release();
}

void peer_streams_open(Node *node, const PeerCall *calls, size_t count, Arena *arena,
                       PeerStream **streams)
{
    bool held = cpu_pause();
    send_all(node, calls, count, arena, streams);
    restore_slot(held);
}

PeerStream *peer_stream_open(Node *node, const PeerCall *call, Arena *arena, Error *err)
{
    PeerStream *stream;
    peer_streams_open(node, call, 1, arena, &stream);
    if (!stream->flight.failed || stream->flight.form == REPLY_STREAM)
        return stream;
    *err = stream->flight.error;
    return NULL;
}

static Frame await_frame(PeerStream *stream)
{
    Flight *flight = &stream->flight;
    Frame frame = stream->own ? (Frame){.kind = FRAME_INCOMPLETE} : take_frame(stream);
    if (frame.kind != FRAME_INCOMPLETE)
        return frame;
    bool held = cpu_pause();
    while ((frame = take_frame(stream)).kind == FRAME_INCOMPLETE)
        flights_wait(&flight, 1, FLIGHT_TICK_MILLIS);
    restore_slot(held);
    return frame;
}

static bool is_ready(PeerStream *stream)
{
    if (stream->own || stream->flight.ended || stream->ahead.kind != FRAME_INCOMPLETE)
        return true;
    stream->ahead = take_frame(stream);
    return stream->ahead.kind != FRAME_INCOMPLETE;
}

/* `count` if there is none. */
static size_t find_ready(PeerStream *const *streams, size_t count)
{
    size_t at = 0;
    while (at < count && !(streams[at] && is_ready(streams[at])))
        at++;
    return at;
}

size_t peer_streams_await(PeerStream *const *streams, size_t count)
{
    size_t ready = find_ready(streams, count), waiting = 0;
    if (ready < count)
        return ready;
    Flight **flights = memory_array(Flight *, count);
    for (size_t i = 0; i < count; i++)
        if (streams[i])
            flights[waiting++] = &streams[i]->flight;
    bool held = cpu_pause();
    while ((ready = find_ready(streams, count)) == count)
        flights_wait(flights, waiting, FLIGHT_TICK_MILLIS);
    restore_slot(held);
    free(flights);
    return ready;
}

bool peer_stream_read(PeerStream *stream, Str *frame, Error *err)
{
    Flight *flight = &stream->flight;
    *frame = STR_NONE;
    Frame next = stream->ahead;
    stream->ahead.kind = FRAME_INCOMPLETE;
    if (next.kind == FRAME_INCOMPLETE && flight->ended) {
        hang_up(stream);
    } else {
        next = next.kind == FRAME_INCOMPLETE ? await_frame(stream) : next;
        stream->failed = next.kind == FRAME_ERROR;
        if (!stream->failed)
            *frame = next.bytes;
    }
    if (stream->failed)
        *err = flight->error;
    return !stream->failed;
}

static void keep_frame(PeerStream *stream, Frame frame, Arena *arena)
{
    if (stream->flight.form == REPLY_WHOLE) {
        stream->reply = flight_yield_whole(&stream->flight, frame);
    } else {
        stream->reply.budget = arena_budget(arena);
        buf_append_str(&stream->reply, frame.bytes);
    }
}

/* Takes the frames that are there. Returns whether the call has ended. */
static bool gather(PeerStream *stream, PeerCall *call, Arena *arena)
{
    while (!stream->flight.ended) {
        Frame frame = take_frame(stream);
        if (frame.kind == FRAME_INCOMPLETE)
            return false;
        if (frame.kind == FRAME_ERROR)
            call->error = &stream->flight.error;
        else
            keep_frame(stream, frame, arena);
    }
    if (!call->error) {
        buf_reserve(&stream->reply, 0);
        call->reply = buf_str(&stream->reply);
    }
    return true;
}

/* A reply that was already there after other work shows only that it took no longer than this. */
static void note_latency(const PeerStream *stream, int64_t nanos, bool at_most)
{
    const Flight *flight = &stream->flight;
    if (flight->form != REPLY_WHOLE || flight->failed || flight->action->flags & PEER_RESERVED)
        return;
    if (!at_most || nanos < flight->peer->latency_nanos)
        peer_note_latency(flight->peer, nanos);
}

void peer_call_all(Node *node, PeerCall *calls, size_t count, Arena *arena,
                   void (*meanwhile)(void *context), void *context)
{
    bool held = cpu_pause(), worked = meanwhile != NULL;
    int64_t start = clock_nanos();
    PeerStream **streams = arena_array(arena, PeerStream *, count);
    Flight **flights = send_all(node, calls, count, arena, streams);
    for (size_t i = 0; i < count; i++) {
        calls[i].reply = STR_NONE;
        calls[i].error = NULL;
        if (streams[i]->own) {
            gather(streams[i], &calls[i], arena);
            worked = true;
        }
    }
    if (meanwhile) {
        restore_slot(held);
        meanwhile(context);
    }
    if (worked)
        flights_wait(flights, count, 0);
    for (size_t left = count;; worked = false) {
        for (size_t i = 0; i < count; i++) {
            if (!streams[i] || !gather(streams[i], &calls[i], arena))
                continue;
            note_latency(streams[i], clock_nanos() - start, worked);
            hang_up(streams[i]);
            streams[i] = NULL;
            left--;
        }
        if (left == 0)
            break;
        cpu_release();
        flights_wait(flights, count, FLIGHT_TICK_MILLIS);
    }
    restore_slot(held);
}

bool peer_call(Node *node, PeerCall *call, Arena *arena, Error *err)
{
    peer_call_all(node, call, 1, arena, NULL, NULL);
    if (call->error)
        *err = *call->error;
    return !call->error;
}
