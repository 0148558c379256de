/* Look-ups of documents in other clusters, whose index is `alias:index`. */
#pragma once
#include "node/transport/transport.h"
#include "query/lookup.h"

/* With one call for each cluster. Leaves the others to lookups_fetch. `arena` must live as long as
 * the queries. */
bool lookups_fetch_remote(Node *node, const LookupList *lookups, Task *task, Arena *arena,
                          Error *err);

extern const PeerAction federated_lookup_action;
