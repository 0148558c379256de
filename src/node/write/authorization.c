#include "node/write/authorization.h"
#include "node/node.h"
#include "security/warrant.h"

typedef struct Verdict {
    Str index;
    bool is_known;
    const ItemError *refusal;
} Verdict;

/* The action that has the same effect. */
static WriteAction action_of(const BulkItem *item)
{
    return item->action == ACTION_INDEX && !item->id.ptr ? ACTION_CREATE : item->action;
}

void authorize_items(Node *node, Bulk *bulk, Arena *arena)
{
    static const Need needs[] = {[ACTION_INDEX] = NEED_INDEX_DOC,
                                 [ACTION_CREATE] = NEED_CREATE_DOC,
                                 [ACTION_UPDATE] = NEED_UPDATE_DOC,
                                 [ACTION_DELETE] = NEED_DELETE_DOC};
    if (!warrant_now().caller)
        return;
    const ClusterState *state = cluster_state(node->cluster, arena);
    Verdict verdicts[COUNT_OF(needs)] = {0};
    VEC_FOR_EACH(item, bulk) {
        if (item->error)
            continue;
        WriteAction action = action_of(item);
        Verdict *last = &verdicts[action];
        if (!last->is_known || !str_equals(last->index, item->index)) {
            Error err;
            bool ok = warrant_check(state, needs[action], item->index, &err);
            *last = (Verdict){item->index, true, ok ? NULL : item_error_pack(arena, &err)};
        }
        item->error = last->refusal;
    }
}
