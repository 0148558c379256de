/* One call to a peer, from its request to the end of its reply. It moves only inside flight_start
 * and flights_wait, on the caller's thread. */
#pragma once
#include "node/transport/peer.h"
#include "node/transport/protocol.h"

typedef enum ReplyForm { REPLY_UNKNOWN, REPLY_WHOLE, REPLY_ERROR, REPLY_STREAM } ReplyForm;

/* What a call to another cluster notes for the Gauge. */
typedef struct Timing {
    int64_t start_nanos, first_byte_nanos, reviewed_nanos;
    bool trip_is_exact, trip_is_noted;
    bool attended;  /* The present wait began right after the last. */
    bool mid_frame; /* And within a frame. */
    Arrival arrival;
} Timing;

/* Must not move between flight_start and flight_land. */
typedef struct Flight {
    Peer *peer;
    HttpLink *link; /* NULL once nothing more will arrive. */
    const PeerAction *action;
    Task *task;
    unsigned outages; /* The peer's, at the start. */
    int64_t deadline_nanos;
    int64_t quiet_since_nanos;
    Buf header;
    Buf preamble; /* The caller, and then the body too if it must follow. */

    ReplyForm form;
    Buf received;
    size_t consumed; /* Of `received`. */
    bool ended;      /* The last frame has been taken. */
    bool failed;     /* Frames that came before the failure can still be taken. */
    Error error;

    Timing timing;
    Buf unpacked;
} Flight;

/* `call->body` is borrowed while the flight is sending. The reply is charged to `budget`. */
void flight_start(Flight *flight, Peer *peer, const PeerCall *call, Budget *budget);
/* A ping that leaves the peer one more connection. */
void flight_start_warming(Flight *flight, Peer *peer, Task *task, int64_t timeout_millis);
/* Hangs up if need be, and frees all that it holds. Harmless when repeated. */
void flight_land(Flight *flight);

/* Ends it with the reason that the caller has put in `error`. */
void flight_give_up(Flight *flight);

bool flight_is_sending(const Flight *flight);
/* Waits at most `millis` for any of them to move on, and fails those that have reason to end. */
void flights_wait(Flight *const *flights, size_t count, int millis);
/* Gives the next frame, or FRAME_INCOMPLETE if it must be waited for. A whole reply is one
 * FRAME_LAST, and any failure a FRAME_ERROR, with the reason in `error`. The bytes are valid until
 * the next call here or wait. */
Frame flight_take_frame(Flight *flight);
/* Hands over the bytes of a whole reply that was just taken as `frame`. */
Buf flight_yield_whole(Flight *flight, Frame frame);

/* Tasks and peers have no way to wake a waiter, so it looks at them this often. */
enum { FLIGHT_TICK_MILLIS = 10 };
