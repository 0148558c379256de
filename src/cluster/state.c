#include "cluster/state.h"
#include "base/memory.h"
#include "cluster/groups.h"

static void append_index(ClusterState *state, const IndexMeta *meta, const RouteTable *routes)
{
    state->routes[state->len] = route_table_retain(routes);
    state->items[state->len++] = index_meta_retain(meta);
}

ClusterState *cluster_state_edited(const ClusterState *base, IndexEdits edits)
{
    size_t base_len = base ? base->len : 0, most = base_len + edits.len;
    ClusterState *state = memory_zeroed(sizeof *state + 2 * most * sizeof(void *));
    state->routes = (RouteTable **)(state->items + most);
    state->members = base ? members_retain(base->members) : members_copy(NULL);
    state->references = 1;
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        state->definitions[kind] = base ? definitions_retain(base->definitions[kind])
                                        : definitions_with(NULL, STR_NONE, STR_NONE, NULL);
    size_t at = 0;
    VEC_FOR_EACH(edit, &edits) {
        for (; at < base_len && str_compare(base->items[at]->name, edit->name) < 0; at++)
            append_index(state, base->items[at], base->routes[at]);
        bool existed = at < base_len && str_equals(base->items[at]->name, edit->name);
        if (edit->after)
            append_index(state, edit->after,
                         existed && str_equals(base->items[at]->uuid, edit->after->uuid)
                             ? base->routes[at]
                             : NULL);
        at += existed;
    }
    for (; at < base_len; at++)
        append_index(state, base->items[at], base->routes[at]);
    return state;
}

bool cluster_state_define(ClusterState *state, DefinitionEdits edits, Error *err)
{
    for (DefinitionKind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        Definitions *next = definitions_edited(state->definitions[kind], kind, edits, err);
        if (!next)
            return false;
        definitions_release(state->definitions[kind]);
        state->definitions[kind] = next;
    }
    return true;
}

void cluster_state_release(ClusterState *state)
{
    if (!state || atomic_fetch_sub(&state->references, 1) != 1)
        return;
    for (size_t i = 0; i < state->len; i++) {
        index_meta_release(state->items[i]);
        route_table_release(state->routes[i]);
    }
    members_release(state->members);
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        definitions_release(state->definitions[kind]);
    if (state->groups)
        arena_free(state->groups->arena);
    free(state);
}

size_t cluster_state_lower_bound(const ClusterState *state, Str name)
{
    size_t low = 0, high = state->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(state->items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t cluster_state_position(const ClusterState *state, Str name)
{
    size_t at = cluster_state_lower_bound(state, name);
    return at < state->len && str_equals(state->items[at]->name, name) ? at : SIZE_MAX;
}

const IndexMeta *cluster_state_index(const ClusterState *state, Str name)
{
    size_t position = cluster_state_position(state, name);
    return position == SIZE_MAX ? NULL : state->items[position];
}
