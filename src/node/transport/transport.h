/* Calls between nodes: an action's name and a binary body, and in reply a body, a stream of frames
 * or an Error. A call is delivered at most once.
 *
 * A call has no deadline of its own. It ends when the peer leaves the cluster or stops answering
 * pings, or when its task is cancelled; hanging up cancels the handler's task. */
#pragma once
#include "base/task.h"
#include "codec/wire.h"

typedef struct Node Node;
typedef struct Remote Remote;
typedef struct Transport Transport;

/* A call as its handler sees it. The handler runs with a CPU slot. */
typedef struct PeerRequest {
    Node *node;
    Str sender;    /* Its node id. */
    Task *task;    /* Its arena lasts until the reply has ended. */
    WireReader in; /* Untrusted, and followed by BUF_PADDING readable bytes. */
    Buf *out;
    /* The caller is another cluster, so `sender` means nothing here. It must not be led on to this
     * cluster's own remotes, nor to anything but reading. */
    bool from_remote;
    /* A handler whose reply is a stream sets this. What the handler wrote is the first frame, and
     * each call writes one more, once the socket has taken those before. */
    bool (*produce)(struct PeerRequest *request, void *state, bool *done, Error *err);
    void *produce_state;
} PeerRequest;

typedef enum PeerActionFlags {
    /* The cluster's health depends on it, so it is not refused when the budgets are used up, and
     * runs to its end even if its caller hangs up. */
    PEER_RESERVED = 1,
    PEER_NO_SLOT = 2, /* It computes next to nothing, and must not queue for a CPU slot. */
    /* Other clusters may call it, so it only reads. They may call no other. */
    PEER_FOR_REMOTES = 4,
    PEER_NEW_WORK = 8, /* It is refused, as a client's request is, if the CPU's queue is full. */
} PeerActionFlags;

/* Each is a row in node/transport/actions.c. */
typedef struct PeerAction {
    const char *name;
    bool (*handle)(PeerRequest *request, Error *err);
    unsigned flags;
} PeerAction;

typedef struct PeerActionTable {
    const PeerAction *const *items;
    size_t len;
} PeerActionTable;

/* For a handler that has read its body: refuses one that ended early or has bytes left. */
bool peer_check_read(const WireReader *in, Error *err);
void wire_put_error(Buf *out, const Error *err);
void wire_get_error(WireReader *in, Error *err);

typedef struct PeerCall {
    Str node; /* Its id. For this node's own, the handler is called directly. */
    const PeerAction *action;
    int64_t revision; /* Of the metadata, which the peer waits for before it runs the handler. */
    Str body;
    Task *task;             /* May be NULL. */
    int64_t timeout_millis; /* 0 for none. */
    const Remote *remote;   /* If set, it is called in place of `node`, with no `revision`. */

    /* The outcome, in the caller's arena. */
    Str reply;          /* Followed by BUF_PADDING readable bytes. */
    const Error *error; /* NULL on success. */
} PeerCall;

/* These give up the CPU slot while they wait. Beside the handler's own errors, a call fails with
 * ERR_NODE_UNREACHABLE if the handler has not run and never will, and with ERR_NODE_LOST if it may
 * have; a timeout is one of the two. When the task ends, the call fails with the task's error. A
 * handler's error arrives as it is, so one that calls peers must not pass those two kinds on
 * unless they are true of it too. A reply that is a stream comes as its frames, joined. */
bool peer_call(Node *node, PeerCall *call, Arena *arena, Error *err);
/* Side by side. `meanwhile`, if given, runs on this thread while the peers work. */
void peer_call_all(Node *node, PeerCall *calls, size_t count, Arena *arena,
                   void (*meanwhile)(void *context), void *context);

/* A reply that is read a frame at a time. It goes with the arena, which hangs up if need be. */
typedef struct PeerStream PeerStream;

/* Sends the call and does not wait for its reply. `call` is read at once. */
PeerStream *peer_stream_open(Node *node, const PeerCall *call, Arena *arena, Error *err);
/* The same for several, side by side. A call that fails says so when its stream is read. */
void peer_streams_open(Node *node, const PeerCall *calls, size_t count, Arena *arena,
                       PeerStream **streams);
/* The index of a stream whose next read will not wait for a peer. NULL entries are passed over, and
 * one at least must be set. It ends the life of the frames that were read from any of them. */
size_t peer_streams_await(PeerStream *const *streams, size_t count);
/* `frame` is valid until the next read. After the last frame, its `ptr` is NULL. */
bool peer_stream_read(PeerStream *stream, Str *frame, Error *err);

/* For choosing the least busy of several nodes. This node's own is reachable, with no load. */
typedef struct PeerLoad {
    bool reachable;        /* A member that is not known to be down. */
    unsigned in_flight;    /* Calls from this node. */
    int64_t latency_nanos; /* A moving average of plain calls, reserved ones aside. 0 at first. */
} PeerLoad;

PeerLoad peer_load(Node *node, Str id);

typedef struct PeerAddress {
    Str id;
    Str session; /* Differs for each run of a node. */
    Str url;
} PeerAddress;

typedef struct TransportConfig {
    Node *node;
    bool listens;        /* For peers. A node with none opens no port, */
    bool serves_remotes; /* unless for other clusters. */
    /* Waits a short while for the metadata to reach `revision`. */
    bool (*await_revision)(Node *node, int64_t revision, Error *err);
    PeerActionTable actions; /* Empty for those of actions.c. */
    int64_t patience_millis; /* How long a peer may leave pings unanswered. 0: three seconds. */
} TransportConfig;

/* The node must already have its id, session, cluster name and budgets. */
Transport *transport_start(const TransportConfig *config, Error *err);
/* Where peers reach this node. Empty if it can have none. */
Str transport_url(const Transport *transport);
/* The `HOST:PORT` that it publishes, if only to other clusters. Empty if it opens no port. */
Str transport_address(const Transport *transport);
/* The members of the cluster, copied. Calls to any that has left or restarted end at once. */
void transport_set_peers(Transport *transport, const PeerAddress *peers, size_t count);
/* Ends all calls to peers, now and later. */
void transport_interrupt(Transport *transport);
/* Stops listening, and waits for running handlers. Calls may still be made, and fail. */
void transport_stop(Transport *transport);
void transport_free(Transport *transport);

/* Since the start. Requests and replies both count; the bytes are those of their bodies. */
typedef struct TransportStats {
    int64_t sent_count, sent_bytes, received_count, received_bytes;
    int64_t connections_opened, failed_calls;
    int64_t connections_served; /* Those that peers have open now. */
} TransportStats;

TransportStats transport_stats(const Transport *transport);
