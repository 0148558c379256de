#include "cluster/groups.h"
#include <stdlib.h>

static int compare_members(const void *left, const void *right)
{
    const GroupMember *a = left, *b = right;
    int order = str_compare(a->alias->name, b->alias->name);
    return order ? order : COMPARE(a->position, b->position);
}

static void join_group(IndexGroup *group, const GroupMember *member)
{
    group->len++;
    group->hidden |= member->alias->is_hidden == TRISTATE_TRUE;
    /* An index is the writer without saying so only while it is alone. */
    if (group->writer && group->writer->alias->is_write_index != TRISTATE_TRUE)
        group->writer = NULL;
    if (member->alias->is_write_index == TRISTATE_TRUE ||
        (group->len == 1 && member->alias->is_write_index == TRISTATE_UNSET))
        group->writer = member;
}

static IndexGroups *build_groups(const ClusterState *state)
{
    Arena *arena = arena_create(NULL);
    VEC(GroupMember) members = {0};
    for (size_t i = 0; i < state->len; i++)
        VEC_FOR_EACH(alias, &state->items[i]->aliases)
            vec_push(arena, &members, (GroupMember){i, state->items[i], alias});
    if (members.len)
        qsort(members.items, members.len, sizeof(GroupMember), compare_members);
    IndexGroups *groups = arena_new(arena, IndexGroups);
    *groups = (IndexGroups){arena_array(arena, IndexGroup, members.len), 0, arena};
    VEC_FOR_EACH(member, &members) {
        Str name = member->alias->name;
        if (groups->len == 0 || !str_equals(groups->items[groups->len - 1].name, name))
            groups->items[groups->len++] = (IndexGroup){.name = name, .items = member};
        join_group(&groups->items[groups->len - 1], member);
    }
    return groups;
}

const IndexGroups *cluster_state_groups(const ClusterState *state)
{
    IndexGroups *groups = state->groups;
    if (groups)
        return groups;
    IndexGroups *built = build_groups(state);
    if (atomic_compare_exchange_strong(&((ClusterState *)state)->groups, &groups, built))
        return built;
    arena_free(built->arena);
    return groups;
}

const IndexGroup *cluster_state_group(const ClusterState *state, Str name)
{
    const IndexGroups *groups = cluster_state_groups(state);
    size_t at = str_lower_bound(groups->items, groups->len, sizeof(IndexGroup), name);
    return at < groups->len && str_equals(groups->items[at].name, name) ? &groups->items[at] : NULL;
}

static bool check_group(const ClusterState *state, const IndexGroup *group, Error *err)
{
    if (cluster_state_index(state, group->name))
        return error_set(err, ERR_INVALID_ALIAS_NAME,
                         "Invalid alias name [%.*s]: an index or data stream exists with the same "
                         "name as the alias",
                         STR_ARG(group->name));
    VEC_FOR_EACH(member, group) {
        if (member->alias->is_write_index == TRISTATE_TRUE && member != group->writer)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] has more than one write index [%.*s,%.*s]",
                             STR_ARG(group->name), STR_ARG(member->index->name),
                             STR_ARG(group->writer->index->name));
        if (group->hidden && member->alias->is_hidden != TRISTATE_TRUE)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] must have the same is_hidden setting on all indices, "
                             "but is not hidden on [%.*s]",
                             STR_ARG(group->name), STR_ARG(member->index->name));
    }
    return true;
}

bool cluster_state_check_groups(const ClusterState *state, Error *err)
{
    const IndexGroups *groups = cluster_state_groups(state);
    VEC_FOR_EACH(group, groups)
        if (!check_group(state, group, err))
            return false;
    return true;
}
