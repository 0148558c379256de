/* One call for each node that has some of a bulk's shards. */
#pragma once
#include "node/transport/transport.h"
#include "node/write/work.h"

typedef struct NodeCall {
    Str node;
    ShardWorks shards;
    Buf body;
    const Error *error; /* The outcome: NULL if there is a reply. */
    Str reply;
} NodeCall;

/* Starts zeroed. */
typedef struct NodeCalls {
    VEC(NodeCall) calls;
    Arena *arena;
} NodeCalls;

void node_calls_add(NodeCalls *calls, Str node, ShardWork *work);
/* Writes the call's body. */
Transfer node_call_writer(NodeCall *call, Task *task, Error *err);
/* As peer_call_all. The replies are on no budget, which must not hide what a peer has done. */
void node_calls_make(NodeCalls *calls, Node *node, const PeerAction *action, Task *task,
                     void (*meanwhile)(void *context), void *context);
/* Reads the reply in place. `arena` is for what outlasts it. */
Transfer node_call_reader(const NodeCall *call, Arena *arena, Error *err);
void node_calls_free(NodeCalls *calls);

/* For a handler: its request, read in place, and its reply. */
Transfer request_reader(const PeerRequest *request, Error *err);
Transfer reply_writer(const PeerRequest *request, Error *err);
