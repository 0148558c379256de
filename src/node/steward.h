/* The thread that keeps this node a member, stands for leader, and as the leader allocates. */
#pragma once
#include "node/node.h"

/* It lives in the node's arena. */
Steward *steward_create(Node *node);
/* Takes the first steps on this thread, so that a node that is alone has its primaries on return.
 */
void steward_start(Steward *steward);
/* Once the node is leaving. */
void steward_stop(Steward *steward);

/* Tells the other nodes where clients reach this one. */
void node_set_http_url(Node *node, const char *url);
bool node_holds_lease(Node *node);
/* Whether every state from `revision` until now shows it as a member. If so, the leader cannot have
 * taken a primary from it in a route that it had at that revision. */
bool node_is_member_since(Node *node, int64_t revision);
bool node_is_leader(Node *node);
int64_t node_uptime_millis(Node *node);
