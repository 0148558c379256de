#include "node/write/authorization.h"
#include "node/node.h"
#include "security/warrant.h"

enum { ACTION_COUNT = ACTION_DELETE + 1 };

/* For one name, by action. */
typedef struct Verdicts {
    Str name;
    bool is_known[ACTION_COUNT];
    const ItemError *refusals[ACTION_COUNT];
} Verdicts;

static Verdicts *verdicts_for(StrMap *known, Str name, Arena *arena)
{
    StrMapEntry *entry = str_map_entry(arena, known, name);
    if (!entry->value)
        entry->value = arena_copy(arena, &(Verdicts){.name = name}, sizeof(Verdicts));
    return entry->value;
}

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
    StrMap known = {0};
    Verdicts *last = NULL;
    VEC_FOR_EACH(item, bulk) {
        if (item->error)
            continue;
        WriteAction action = action_of(item);
        if (!last || !str_equals(last->name, item->index))
            last = verdicts_for(&known, item->index, arena);
        Error err;
        if (!last->is_known[action] && !warrant_check(state, needs[action], item->index, &err))
            last->refusals[action] = item_error_pack(arena, &err);
        last->is_known[action] = true;
        item->error = last->refusals[action];
    }
}
