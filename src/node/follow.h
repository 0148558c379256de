/* Keeps the node in step with the cluster's state: its indices, copies, peers and settings. */
#pragma once
#include "node/node.h"
#include "node/transport/transport.h"

/* Returns once the copies that are here have been opened. */
void node_follow_cluster(Node *node);
void node_stop_following(Node *node);

/* Waits a short while for this node to have followed the metadata so far. */
bool node_await_revision(Node *node, int64_t revision, Error *err);
/* The same for every other member. One that does not answer is left to catch up by itself. */
void node_await_peers(Node *node, int64_t revision);

extern const PeerAction follow_action;
