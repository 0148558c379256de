/* The node's key ring, kept such that every member can open what any has sealed. Nodes hand each
 * other the keys of their files; no call asks for one. */
#pragma once
#include "node/node.h"
#include "node/transport/transport.h"
#include "security/seal.h"

/* Sets `node->keys`. */
bool node_open_keys(Node *node, Error *err);
/* As `seal`. The members that answer can open it once this returns. */
bool node_seal(Node *node, Str purpose, Str secret, Arena *arena, Str *sealed, Error *err);
/* For when the members have changed. It does not wait. */
void node_share_keys_soon(Node *node);

extern const PeerAction take_keys_action;
