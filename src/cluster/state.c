#include "cluster/state.h"
#include "base/memory.h"
#include "cluster/groups.h"

ClusterState *cluster_state_edited(const ClusterState *base, IndexEdits edits)
{
    size_t base_len = base ? base->len : 0;
    ClusterState *state =
        memory_zeroed(sizeof *state + (base_len + edits.len) * sizeof(IndexMeta *));
    state->references = 1;
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        state->definitions[kind] = base ? definitions_retain(base->definitions[kind])
                                        : definitions_with(NULL, STR_NONE, STR_NONE, NULL);
    size_t at = 0;
    VEC_FOR_EACH(edit, &edits) {
        for (; at < base_len && str_compare(base->items[at]->name, edit->name) <= 0; at++)
            if (!str_equals(base->items[at]->name, edit->name))
                state->items[state->len++] = index_meta_retain(base->items[at]);
        if (edit->after)
            state->items[state->len++] = index_meta_retain(edit->after);
    }
    for (; at < base_len; at++)
        state->items[state->len++] = index_meta_retain(base->items[at]);
    return state;
}

bool cluster_state_define(ClusterState *state, const DefinitionEdit *edit, Error *err)
{
    Definitions **slot = &state->definitions[edit->kind];
    Definitions *next = definitions_with(*slot, edit->name, edit->body, err);
    if (!next)
        return false;
    definitions_release(*slot);
    *slot = next;
    return true;
}

void cluster_state_release(ClusterState *state)
{
    if (!state || atomic_fetch_sub(&state->references, 1) != 1)
        return;
    for (size_t i = 0; i < state->len; i++)
        index_meta_release(state->items[i]);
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
