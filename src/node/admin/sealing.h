/* The node's key ring, kept such that every member can open what any has sealed. Nodes hand each
 * other the keys of their files; no call asks for one. */
#pragma once
#include "node/node.h"
#include "node/transport/transport.h"
#include "security/seal.h"

/* Sets `node->keys`. */
bool node_open_keys(Node *node, Error *err);
/* Call after sealing: the members that answer can open the result once this returns. */
void node_share_keys(Node *node);
/* For when the members have changed. It does not wait. */
void node_share_keys_soon(Node *node);

extern const PeerAction take_keys_action;
