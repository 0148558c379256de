/* One run of a handler and its stream, the same for a call from a peer and for this node's own. */
#pragma once
#include "node/transport/protocol.h"
#include "security/caller.h"

/* Must not move between handling_begin and handling_end. */
typedef struct Handling {
    Task task;
    Buf out;
    PeerRequest request;
    const PeerAction *action;
    Need need; /* Of the request that the task's caller made. */
    bool started;
} Handling;

/* The caller then fills in `request.sender` and `request.in`, what ends the task, and whom it
 * is for. */
void handling_begin(Handling *handling, Node *node, const PeerAction *action);
/* Runs the handler, or the next step of its stream, and leaves the frame in `out`. Takes a CPU slot
 * if the thread has none, and keeps it. */
FrameKind handling_step(Handling *handling, Error *err);
void handling_end(Handling *handling);

/* Whom a call is made for: its task's caller, or else the thread's. */
const Caller *peer_call_caller(const PeerCall *call);
