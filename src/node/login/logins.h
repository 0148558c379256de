/* Turns credentials into callers. `node->logins` is NULL on a node with no login. A change of a
 * user, role or key counts as soon as the node's state shows it. Safe from any thread. */
#pragma once
#include "node/node.h"
#include "security/caller.h"

/* Sets `node->logins` if the settings call for it. Refuses a node with no login in a cluster that
 * has one. */
bool logins_open(Node *node, Error *err);
/* Ends the waits of slowed logins, now and later. */
void logins_interrupt(Logins *logins);

/* `header` is the value of Authorization, and `peer` the client's address as bytes. Call it
 * without a CPU slot: it may wait for seconds. The caller goes with `arena`. NULL on failure,
 * which is ERR_UNAUTHORIZED, or ERR_REJECTED if too many logins wait. */
const Caller *logins_authenticate(Logins *logins, Str header, Str peer, Arena *arena, Error *err);
/* Whom the `encoded` form of a cross-cluster key stands for. It never waits. The caller goes with
 * `arena`. NULL, with ERR_UNAUTHORIZED, for any other text. */
const Caller *logins_cross_cluster_caller(Logins *logins, Str encoded, Arena *arena, Error *err);
/* One who logged in earlier, with the roles that they have now. It goes with `arena`. NULL, with
 * ERR_FORBIDDEN, if the user or the key could no longer log in. */
const Caller *logins_renew(Logins *logins, const Caller *earlier, Arena *arena, Error *err);

/* For a node with no login: fails once another member has given the cluster one. */
bool node_check_no_login_needed(Node *node, Error *err);
