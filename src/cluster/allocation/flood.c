#include "cluster/allocation/flood.h"

const Setting setting_flooded_nodes = {.name = "index.blocks.flooded_nodes",
                                       .type = SETTING_LIST,
                                       .flags = SETTING_PRIVATE | SETTING_DYNAMIC};

static bool has_copy(const ClusterState *state, size_t position, Str node)
{
    if (!members_find(state->members, node))
        return false;
    for (int number = 0; number < state->items[position]->shard_count; number++) {
        const Copy *copy = route_copy_on(cluster_state_route(state, position, number), node);
        if (copy && copy->failure.len == 0)
            return true;
    }
    return false;
}

static Str with_node(Str list, Str node, Arena *arena)
{
    return list.len ? arena_format(arena, "%.*s,%.*s", STR_ARG(list), STR_ARG(node)) : node;
}

/* `listed` as it should be. */
static Str blocking_nodes(const ClusterState *state, size_t position, Str listed, Str node,
                          DiskStage stage, Arena *arena)
{
    Str kept = STR_NONE;
    bool is_listed = false;
    for (Str id; str_split_next(&listed, ',', &id);) {
        bool is_own = str_equals(id, node);
        is_listed |= is_own;
        if (!(is_own && stage == DISK_ROOMY) && has_copy(state, position, id))
            kept = with_node(kept, id, arena);
    }
    bool joins = !is_listed && stage == DISK_FLOODED && has_copy(state, position, node);
    return joins ? with_node(kept, node, arena) : kept;
}

static void put_or_reset(Settings *update, const Setting *setting, Str value, bool resets,
                         Arena *arena)
{
    settings_put_entry(
        arena, update,
        &(SettingEntry){.name = str_from(setting->name), .value = value, .is_null = resets});
}

FloodEdits flood_edits_due(const ClusterState *state, Str node, DiskStage stage, Arena *arena)
{
    FloodEdits edits = {0};
    for (size_t i = 0; i < state->len; i++) {
        const IndexMeta *meta = state->items[i];
        Str listed = setting_str(&setting_flooded_nodes, &meta->settings);
        if (listed.len == 0 && stage != DISK_FLOODED)
            continue;
        bool is_blocked = setting_bool(&setting_block_allow_delete, &meta->settings);
        if (is_blocked && listed.len == 0)
            continue;
        /* A user has lifted the block, so only a disk that is still flooded sets it again. */
        Str nodes = blocking_nodes(state, i, is_blocked ? listed : STR_NONE, node, stage, arena);
        if (str_equals(nodes, listed) && is_blocked == (nodes.len > 0))
            continue;
        FloodEdit edit = {.meta = meta};
        put_or_reset(&edit.update, &setting_flooded_nodes, nodes, nodes.len == 0, arena);
        put_or_reset(&edit.update, &setting_block_allow_delete, STR("true"), nodes.len == 0, arena);
        vec_push(arena, &edits, edit);
    }
    return edits;
}
