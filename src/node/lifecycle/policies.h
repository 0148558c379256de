/* Storing ILM policies, and starting and stopping their work. */
#pragma once
#include "cluster/stream/policy.h"
#include "node/admin/alter.h"

/* `object` is the member `policy`, and `policy` what it amounts to. */
bool policy_check(Str name, const Json *object, Arena *arena, Policy *policy, Error *err);
/* Checks it, and stores it. */
bool node_put_policy(Node *node, Str name, const Json *object, Arena *arena, Policy *policy,
                     Error *err);
/* Refuses while an index uses it. */
bool node_delete_policy(Node *node, Str name, Error *err);
bool index_uses_policy(const IndexMeta *meta, Str name);

/* It lasts across restarts. */
bool node_set_ilm_stopped(Node *node, bool stopped, Error *err);
bool ilm_is_stopped(const ClusterState *state);
