/* One thread for each remote cluster finds its nodes, and keeps connections to them open. While
 * nothing goes wrong, it sends only a greeting every half minute. */
#pragma once
#include "base/errand.h"
#include "node/remote/remote_cluster.h"

/* It holds the cluster until that is retired. */
void keeper_start(Errands *keepers, RemoteCluster *cluster);
/* Returns once the first attempt to connect is over, or at `until_millis`. */
void keeper_await_first_attempt(RemoteCluster *cluster, int64_t until_millis);

/* Answers with the cluster's members, or with none if the node is alone. */
extern const PeerAction remote_greet_action;
