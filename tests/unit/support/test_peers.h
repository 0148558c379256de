/* Nodes that are nothing but a transport, with actions for testing it. */
#pragma once
#include "node/node.h"
#include "node/transport/transport.h"
#include "support/test.h"
#include <unistd.h>

enum { TEST_FRAME_BYTES = 256 << 10, TEST_NEWEST_REVISION = 10 };

/* What the handlers have done. A test resets it. */
typedef struct PeerEvents {
    _Atomic int started, cancelled, finished, frames;
    _Atomic int released; /* `hold` returns once this many have started. 0 is never. */
} PeerEvents;

extern PeerEvents peer_events;
extern const PeerAction echo_action, reserved_echo_action;
/* Fails with the error in its body. */
extern const PeerAction fail_action;
/* Waits to be released or cancelled, and replies with its sender. */
extern const PeerAction hold_action, reserved_hold_action;
/* Its body is "COUNT", or "COUNT!" to fail after those frames. Frame N is filled with byte N. */
extern const PeerAction frames_action;

/* `settings` is "name=value,...". */
Node *test_peer_try_start(const char *id, const char *settings, int64_t patience_millis,
                          Error *err);
Node *test_peer_start(const char *id, const char *settings);
void test_peer_stop(Node *node);
PeerAddress test_peer_address(const Node *node);
void test_peer_knows(Node *node, PeerAddress peer);
/* Fails the test unless the call fails with this kind, and a reason that holds `reason`. */
void assert_call_fails(Node *node, PeerCall call, ErrorKind kind, const char *reason);
void assert_echoes(Node *node, const char *target, const PeerAction *action, Str body);

#define assert_eventually(condition)                 \
    for (int tries_ = 0; !(condition); usleep(1000)) \
        if (++tries_ > 60000)                        \
    fail_msg("never true: %s", #condition)
