/* One call to a peer, from its request to the end of its reply. It moves only inside flight_start
 * and flights_wait, on the caller's thread. */
#pragma once
#include "node/transport/peer.h"
#include "node/transport/protocol.h"

typedef enum ReplyForm { REPLY_UNKNOWN, REPLY_WHOLE, REPLY_ERROR, REPLY_STREAM } ReplyForm;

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

    ReplyForm form;
    Buf received;
    size_t consumed; /* Of `received`. */
    bool ended;      /* The last frame has been taken. */
    bool failed;     /* Frames that came before the failure can still be taken. */
    Error error;
} Flight;

/* `call->body` is borrowed while the flight is sending. The reply is charged to `budget`. */
void flight_start(Flight *flight, Peer *peer, const PeerCall *call, Budget *budget);
/* Hangs up if need be, and frees all that it holds. Harmless when repeated. */
void flight_land(Flight *flight);

bool flight_is_sending(const Flight *flight);
/* Waits at most `millis` for any of them to move on, and fails those that have reason to end. */
void flights_wait(Flight *const *flights, size_t count, int millis);
/* Gives the next frame, or FRAME_INCOMPLETE if it must be waited for. A whole reply is one
 * FRAME_LAST, and any failure a FRAME_ERROR, with the reason in `error`. The bytes are valid until
 * the next call here or wait. */
Frame flight_take_frame(Flight *flight);

/* Tasks and peers have no way to wake a waiter, so it looks at them this often. */
enum { FLIGHT_TICK_MILLIS = 10 };
