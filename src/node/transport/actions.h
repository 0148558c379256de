/* The actions that a node answers. */
#pragma once
#include "node/transport/transport.h"

/* Answers with nothing, however busy the node is. */
extern const PeerAction ping_action;

PeerActionTable peer_action_table(void);
