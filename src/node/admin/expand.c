#include "node/admin/expand.h"
#include "base/log.h"
#include "cluster/allocation/expansion.h"
#include "node/change.h"

void node_expand_replicas(Node *node)
{
    Change change = change_begin(node);
    Settings settings = node_settings_now(node, change.scratch);
    IndexMetaList due = expansion_due(change.state, &settings, change.scratch);
    VEC_FOR_EACH(meta, &due)
        change_copy(&change, *meta); /* The commit expands whatever it writes. */
    Error err;
    if (!change_commit(&change, &err) && !node->leaving)
        log_warn("the numbers of replicas stay for now: %s", err.reason);
    change_end(&change);
}
