#include "node/transport/flight.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/warrant.h"
#include "node/transport/actions.h"
#include "node/transport/handling.h"
#include "node/transport/packing.h"
#include "security/travel.h"

enum { SILENCE_NANOS = 1000 * NANOS_PER_MILLI, FLIGHTS_ON_STACK = 16, BACKLOG_BYTES = 64 << 10 };
enum {
    ATTENTION_NANOS = NANOS_PER_MILLI,
    SMALL_BYTES = 8 << 10 /* Crosses any link in little time. */
};

/* Of a whole reply, or of one frame. */
#define MAX_RECEIVED_BYTES ((size_t)4 << 30)

static void drop_link(Flight *flight)
{
    if (!flight->link)
        return;
    peer_return_link(flight->peer, flight->link);
    flight->link = NULL;
    flight->peer->in_flight--;
}

static void fail(Flight *flight, bool may_have_run, const char *why)
{
    const Peer *peer = flight->peer;
    Str name = peer->realm->remote ? peer->realm->cluster : peer->address.id;
    error_set(&flight->error, may_have_run ? ERR_NODE_LOST : ERR_NODE_UNREACHABLE,
              "[%s] %s %s [%.*s] at [%s]: %s", flight->action->name,
              may_have_run ? "got no whole reply from" : "cannot reach",
              peer->realm->remote ? "remote cluster" : "node", STR_ARG(name), peer->address.url.ptr,
              why);
    flight->failed = true;
    traffic_add(&peer->realm->traffic->failed_calls, 1);
}

static void abort_flight(Flight *flight, const char *why)
{
    fail(flight, http_link_may_have_sent(flight->link), why);
    flight->peer->suspected = true;
    drop_link(flight);
}

static ReplyForm form_of(const HttpLink *link)
{
    Str type = http_link_reply_type(link);
    return str_is(type, PEER_WHOLE_TYPE)    ? REPLY_WHOLE
           : str_is(type, PEER_STREAM_TYPE) ? REPLY_STREAM
           : str_is(type, PEER_ERROR_TYPE)  ? REPLY_ERROR
                                            : REPLY_UNKNOWN;
}

static bool make_room(Flight *flight, size_t extra)
{
    Buf *received = &flight->received;
    if (flight->consumed) {
        received->len -= flight->consumed;
        memmove(received->data, received->data + flight->consumed, received->len);
        flight->consumed = 0;
    }
    if (extra <= received->capacity - received->len)
        return true;
    size_t ahead = received->len ? received->len : http_link_reply_length(flight->link);
    if (MAX(received->len + extra, ahead) > MAX_RECEIVED_BYTES)
        return error_set(&flight->error, ERR_TOO_LARGE, "the reply to [%s] is larger than 4gb",
                         flight->action->name);
    return buf_try_reserve(received, MAX(extra, ahead), "<transport_reply>", &flight->error);
}

static size_t unread_bytes(const Flight *flight)
{
    return flight->received.len - flight->consumed;
}

static bool has_frame(const Flight *flight)
{
    Str unread = str_skip(buf_str(&flight->received), flight->consumed);
    Frame frame;
    return flight->form == REPLY_STREAM &&
           (!frame_read(&unread, &frame) || frame.kind != FRAME_INCOMPLETE);
}

/* Whether its reader has enough to go on with. */
static bool has_backlog(const Flight *flight)
{
    return unread_bytes(flight) >= BACKLOG_BYTES && has_frame(flight);
}

static void time_wait_start(Flight *flight)
{
    Timing *timing = &flight->timing;
    timing->attended = clock_nanos() - timing->reviewed_nanos < ATTENTION_NANOS;
    timing->mid_frame = timing->attended && unread_bytes(flight) && !has_frame(flight);
}

static void time_bytes(Timing *timing, size_t count)
{
    if (!timing->first_byte_nanos) {
        timing->first_byte_nanos = clock_nanos();
        timing->trip_is_exact &= timing->attended && count <= SMALL_BYTES;
    }
    timing->arrival.awaited_bytes += timing->mid_frame ? (int64_t)count : 0;
}

static void time_wait_end(Timing *timing)
{
    int64_t now = clock_nanos();
    timing->arrival.awaited_nanos += timing->mid_frame ? now - timing->reviewed_nanos : 0;
    timing->reviewed_nanos = now;
    timing->mid_frame = false;
}

static HttpIntake receive(void *context, Str data)
{
    Flight *flight = context;
    if (has_backlog(flight))
        return HTTP_LATER;
    if (flight->form == REPLY_UNKNOWN)
        flight->form = form_of(flight->link);
    if (flight->form == REPLY_ERROR && flight->received.len == 0 &&
        http_link_reply_length(flight->link) <= 2 * sizeof(Error))
        flight->received.budget = NULL; /* Or an overload here would hide the peer's reason. */
    if (!make_room(flight, data.len)) {
        flight->failed = true;
        return HTTP_REFUSED;
    }
    buf_append_str(&flight->received, data);
    traffic_add(&flight->peer->realm->traffic->received_bytes, data.len);
    flight->quiet_since_nanos = clock_coarse_nanos();
    if (flight->peer->realm->remote)
        time_bytes(&flight->timing, data.len);
    if (flight->form == REPLY_WHOLE || flight->form == REPLY_STREAM)
        flight->peer->heard = true;
    return HTTP_TAKEN;
}

static void take_error(Flight *flight, Str bytes)
{
    flight->failed = true;
    if (!peer_error_read(bytes, &flight->error))
        fail(flight, true, "its reply is malformed");
}

static void conclude(Flight *flight)
{
    flight->form = form_of(flight->link);
    drop_link(flight);
    traffic_add(&flight->peer->realm->traffic->received_count, 1);
    if (flight->form == REPLY_ERROR)
        take_error(flight, buf_str(&flight->received));
    else if (flight->form == REPLY_UNKNOWN)
        fail(flight, true, "what answered is not a node's transport port");
}

static const char *peer_trouble(const Flight *flight)
{
    const Peer *peer = flight->peer;
    const char *gone = peer->gone;
    bool down = peer->down || peer->outages != flight->outages;
    if (!gone && down && flight->action != &ping_action)
        return "it does not answer pings";
    return gone;
}

/* An overdrawn budget is no reason to leave a call's outcome unknown. */
static bool task_has_ended(Flight *flight)
{
    if (!flight->task || task_check(flight->task, &flight->error) ||
        flight->error.kind == ERR_BREAKER)
        return false;
    flight->failed = true;
    return true;
}

static void review(Flight *flight)
{
    HttpLinkState state = http_link_state(flight->link);
    const char *trouble = peer_trouble(flight);
    int64_t now = clock_coarse_nanos();
    if (flight->peer->realm->remote)
        time_wait_end(&flight->timing);
    if (state == HTTP_LINK_IDLE) {
        conclude(flight);
    } else if (flight->failed || task_has_ended(flight)) {
        drop_link(flight);
    } else if (state == HTTP_LINK_FAILED) {
        abort_flight(flight, http_link_failure(flight->link));
    } else if (trouble) {
        abort_flight(flight, trouble);
    } else if (flight->deadline_nanos && now >= flight->deadline_nanos) {
        abort_flight(flight, "the call timed out");
    } else if (now - flight->quiet_since_nanos >= SILENCE_NANOS) {
        flight->quiet_since_nanos = now;
        flight->peer->suspected = true;
    }
}

/* Returns the body to send. */
static Str enclose_caller(Flight *flight, const PeerCall *call, Envelope *envelope)
{
    enum { MOST_IN_A_HEADER = 8 << 10 };
    const Caller *caller = peer_call_caller(call);
    if (!caller)
        return call->body;
    Buf *preamble = &flight->preamble;
    if (envelope->from_remote)
        caller_describe_for_remote(caller, envelope->cluster, preamble);
    else
        buf_append_str(preamble, caller_description(caller)->text);
    envelope->need = (Need)warrant_now().need;
    if (preamble->len <= MOST_IN_A_HEADER) {
        envelope->caller = buf_str(preamble);
        return call->body;
    }
    envelope->caller_in_body = preamble->len;
    buf_append_str(preamble, call->body);
    return buf_str(preamble);
}

static void send_request(Flight *flight, const PeerCall *call)
{
    const Peer *peer = flight->peer;
    const PeerRealm *realm = peer->realm;
    Envelope envelope = {.cluster = realm->cluster,
                         .sender = realm->sender,
                         .target = peer->address.id,
                         .session = peer->address.session,
                         .action = str_from(call->action->name),
                         .revision = call->revision};
    if (realm->remote) {
        envelope.from_remote = true;
        envelope.may_compress = gauge_wants_compression(realm->remote);
        if (str_equals(envelope.target, peer->address.url))
            envelope.target = STR_NONE;
        flight->timing.trip_is_exact =
            call->body.len <= SMALL_BYTES && http_link_is_open(flight->link);
    }
    Str body = enclose_caller(flight, call, &envelope);
    envelope_write(&envelope, &flight->header);
    traffic_add(&realm->traffic->sent_count, 1);
    traffic_add(&realm->traffic->sent_bytes, body.len);
    http_link_post(flight->link, &(HttpPost){flight->header.data, body, receive, flight});
}

static void start(Flight *flight, Peer *peer, const PeerCall *call, Budget *budget, bool connects)
{
    int64_t now = clock_nanos(), timeout = MIN(call->timeout_millis, INT32_MAX);
    *flight = (Flight){
        .peer = peer_retain(peer),
        .action = call->action,
        .task = call->task,
        .outages = peer->outages,
        .deadline_nanos = timeout > 0 ? now + timeout * NANOS_PER_MILLI : 0,
        .quiet_since_nanos = now,
        .received.budget = call->action->flags & PEER_RESERVED ? NULL : budget,
        .timing.start_nanos = now,
        .unpacked.budget = budget,
    };
    if (task_has_ended(flight))
        return;
    Error err;
    const char *trouble = peer_trouble(flight);
    if (!trouble)
        flight->link = connects ? peer_open_link(peer, &err) : peer_take_link(peer, &err);
    if (!flight->link) {
        fail(flight, false, trouble ? trouble : err.reason);
        return;
    }
    peer->in_flight++;
    send_request(flight, call);
    review(flight);
}

void flight_start(Flight *flight, Peer *peer, const PeerCall *call, Budget *budget)
{
    start(flight, peer, call, budget, false);
}

void flight_start_warming(Flight *flight, Peer *peer, Task *task, int64_t timeout_millis)
{
    PeerCall call = {.action = &ping_action, .task = task, .timeout_millis = timeout_millis};
    start(flight, peer, &call, NULL, true);
}

void flight_give_up(Flight *flight)
{
    flight->failed = true;
    drop_link(flight);
}

void flight_land(Flight *flight)
{
    drop_link(flight);
    peer_release(flight->peer);
    flight->peer = NULL;
    buf_free(&flight->header);
    buf_free(&flight->preamble);
    buf_free(&flight->received);
    buf_free(&flight->unpacked);
}

bool flight_is_sending(const Flight *flight)
{
    return flight->link && http_link_state(flight->link) == HTTP_LINK_SENDING;
}

void flights_wait(Flight *const *flights, size_t count, int millis)
{
    HttpLink *few[FLIGHTS_ON_STACK] = {0};
    HttpLink **links = count <= FLIGHTS_ON_STACK ? few : memory_array(HttpLink *, count);
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        if (!flights[i]->link || has_backlog(flights[i]))
            continue;
        links[len++] = flights[i]->link;
        if (flights[i]->peer->realm->remote)
            time_wait_start(flights[i]);
    }
    http_links_wait(links, len, len ? millis : 0);
    for (size_t i = 0; i < count; i++)
        if (flights[i]->link)
            review(flights[i]);
    if (links != few)
        free(links);
}

static Frame take_streamed(Flight *flight)
{
    Str rest = str_skip(buf_str(&flight->received), flight->consumed);
    Frame frame;
    if (!frame_read(&rest, &frame)) {
        fail(flight, true, "its reply is malformed");
        return (Frame){.kind = FRAME_ERROR};
    }
    flight->consumed = flight->received.len - rest.len;
    if (frame.kind == FRAME_ERROR)
        take_error(flight, frame.bytes);
    else if (frame.kind == FRAME_INCOMPLETE && !flight->link && !flight->failed)
        fail(flight, true, "its reply was cut off");
    if (frame.kind == FRAME_INCOMPLETE && flight->failed)
        frame.kind = FRAME_ERROR;
    return frame;
}

static Frame unpack(Flight *flight, Frame packed)
{
    Timing *timing = &flight->timing;
    Gauge *gauge = flight->peer->realm->remote;
    Frame frame = {.kind = packed.kind};
    int64_t handler_nanos;
    if (!reply_unpack(packed.bytes, &flight->unpacked, &frame.bytes, &handler_nanos,
                      &flight->error)) {
        flight_give_up(flight);
        return (Frame){.kind = FRAME_ERROR};
    }
    if (!timing->trip_is_noted)
        gauge_note_trip(gauge, timing->first_byte_nanos - timing->start_nanos - handler_nanos,
                        timing->trip_is_exact);
    timing->trip_is_noted = true;
    timing->arrival.wire_bytes = packed.bytes.len;
    timing->arrival.plain_bytes = frame.bytes.len;
    gauge_note_arrival(gauge, timing->arrival);
    timing->arrival = (Arrival){0};
    return frame;
}

Frame flight_take_frame(Flight *flight)
{
    static const char nothing[BUF_PADDING];
    Frame frame = {.kind = FRAME_INCOMPLETE};
    if (flight->form == REPLY_STREAM)
        frame = take_streamed(flight);
    else if (flight->failed)
        frame.kind = FRAME_ERROR;
    else if (!flight->link)
        frame = (Frame){FRAME_LAST,
                        flight->received.len ? buf_str(&flight->received) : (Str){nothing, 0}};
    if ((frame.kind == FRAME_MORE || frame.kind == FRAME_LAST) && flight->peer->realm->remote)
        frame = unpack(flight, frame);
    flight->ended = frame.kind == FRAME_LAST || frame.kind == FRAME_ERROR;
    return frame;
}

Buf flight_yield_whole(Flight *flight, Frame frame)
{
    Buf *holder = flight->unpacked.data ? &flight->unpacked : &flight->received;
    Buf whole = *holder;
    whole.len = frame.bytes.len;
    *holder = (Buf){0};
    return whole;
}
