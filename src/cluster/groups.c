#include "cluster/groups.h"
#include "cluster/permit.h"
#include <stdlib.h>

static Str group_name(const GroupMember *member)
{
    return member->alias ? member->alias->name : member->stream->name;
}

static int compare_members(const void *left, const void *right)
{
    const GroupMember *a = left, *b = right;
    int order = str_compare(group_name(a), group_name(b));
    return order ? order : COMPARE(a->position, b->position);
}

/* Whether writes to an alias that says so, or to a stream, would go to this member. */
static bool claims_writes(const GroupMember *member)
{
    return (!member->alias || member->alias->is_write_index == TRISTATE_TRUE) &&
           (!member->stream || member->index == stream_write_index(member->stream));
}

static void join_group(IndexGroup *group, const GroupMember *member)
{
    group->len++;
    group->hidden |=
        member->alias ? member->alias->is_hidden == TRISTATE_TRUE : member->stream->hidden;
    /* An index is the writer without saying so only while it is alone. */
    if (group->writer && !claims_writes(group->writer))
        group->writer = NULL;
    if (claims_writes(member) ||
        (group->len == 1 && !member->stream && member->alias->is_write_index == TRISTATE_UNSET))
        group->writer = member;
}

static void read_streams(const ClusterState *state, IndexGroups *groups)
{
    groups->owners = arena_array(groups->arena, const DataStream *, state->len);
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_DATA_STREAM]) {
        DataStream *stream = arena_new(groups->arena, DataStream);
        if (!stream_decode(state, *definition, groups->arena, stream))
            continue;
        vec_push(groups->arena, &groups->streams, stream);
        VEC_FOR_EACH(index, &stream->indices)
            groups->owners[cluster_state_position(state, (*index)->name)] = stream;
    }
}

static IndexGroups *build_groups(const ClusterState *state)
{
    Arena *arena = arena_create(NULL);
    IndexGroups *groups = arena_new(arena, IndexGroups);
    groups->arena = arena;
    read_streams(state, groups);
    VEC(GroupMember) members = {0};
    for (size_t i = 0; i < state->len; i++) {
        const DataStream *owner = groups->owners[i];
        if (owner)
            vec_push(arena, &members, (GroupMember){i, state->items[i], NULL, owner});
        VEC_FOR_EACH(alias, owner ? &owner->aliases : &state->items[i]->aliases)
            vec_push(arena, &members, (GroupMember){i, state->items[i], alias, owner});
    }
    if (members.len)
        qsort(members.items, members.len, sizeof(GroupMember), compare_members);
    groups->items = arena_array(arena, IndexGroup, members.len);
    VEC_FOR_EACH(member, &members) {
        Str name = group_name(member);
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

DataStreams cluster_state_streams(const ClusterState *state)
{
    return cluster_state_groups(state)->streams;
}

const DataStream *cluster_state_stream(const ClusterState *state, Str name)
{
    const IndexGroup *group = cluster_state_group(state, name);
    return group && !group->items[0].alias ? group->items[0].stream : NULL;
}

const DataStream *cluster_state_owner(const ClusterState *state, Str index)
{
    size_t position = cluster_state_position(state, index);
    return position == SIZE_MAX ? NULL : cluster_state_groups(state)->owners[position];
}

const Aliases *cluster_state_aliases(const ClusterState *state, size_t position)
{
    const DataStream *owner = cluster_state_groups(state)->owners[position];
    return owner ? &owner->aliases : &state->items[position]->aliases;
}

/* A template's alias can join a new index to others that its maker may not know of. */
static Str name_for_caller(const ClusterState *state, const GroupMember *member)
{
    Str name = member->index->name;
    return name_is_permitted(state, USE_AS_REQUESTED, name, NULL) ? name : STR("another index");
}

static bool check_group(const ClusterState *state, const IndexGroup *group, Error *err)
{
    bool taken = cluster_state_index(state, group->name) != NULL;
    VEC_FOR_EACH(member, group)
        taken |= !member->alias != !group->items[0].alias;
    if (taken)
        return error_set(err, ERR_INVALID_ALIAS_NAME,
                         "Invalid alias name [%.*s]: an index or data stream exists with the same "
                         "name as the alias",
                         STR_ARG(group->name));
    VEC_FOR_EACH(member, group) {
        if (!member->stream != !group->items[0].stream)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] cannot point to both data streams and indices",
                             STR_ARG(group->name));
        if (claims_writes(member) && member != group->writer)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] has more than one write index [%.*s,%.*s]",
                             STR_ARG(group->name), STR_ARG(name_for_caller(state, member)),
                             STR_ARG(name_for_caller(state, group->writer)));
        if (group->hidden && member->alias && member->alias->is_hidden != TRISTATE_TRUE)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] must have the same is_hidden setting on all indices, "
                             "but is not hidden on [%.*s]",
                             STR_ARG(group->name), STR_ARG(name_for_caller(state, member)));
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
