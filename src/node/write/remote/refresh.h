/* `refresh=true` and `refresh=wait_for`, on every copy that has the writes. */
#pragma once
#include "node/transport/transport.h"
#include "node/write/work.h"

/* No primary may be held. Afterwards the `error` of a shard is that of its refresh, or NULL. One
 * copy among several that is gone or has failed is no error: it no longer serves searches. */
void refresh_holders(Node *node, ShardWorks shards, RefreshPolicy policy, Task *task);

extern const PeerAction write_refresh_action;
