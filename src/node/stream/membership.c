#include "node/stream/membership.h"
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "node/change.h"
#include "node/stream/streams.h"
#include "security/warrant.h"

static IndexMeta *set_hidden(Change *change, const IndexMeta *meta, bool hidden, Error *err)
{
    Settings update = {0};
    settings_put(change->scratch, &update, str_from(setting_hidden.name),
                 hidden ? STR("true") : STR("false"));
    IndexMeta *next = index_meta_with_settings(meta, &update, false, err);
    return change_put(change, next) ? next : NULL;
}

/* Makes an index fit to back a stream. `alias` is the one that it may have, and loses. */
static IndexMeta *adopt(Change *change, const IndexMeta *meta, Str stream, Str alias, Error *err)
{
    VEC_FOR_EACH(other, &meta->aliases) {
        if (str_equals(other->name, alias))
            continue;
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "cannot add index [%.*s] to data stream [%.*s] until its alias [%.*s] is removed",
                  STR_ARG(meta->name), STR_ARG(stream), STR_ARG(other->name));
        return NULL;
    }
    const Json *required = backing_mappings(change->scratch, err);
    if (!required || !blocks_check(meta, ACCESS_WRITE_METADATA, err) ||
        !change_merge_mapping(change, meta, required, err))
        return NULL;
    IndexMeta *next = set_hidden(change, change_index(change, meta->name), true, err);
    if (!next)
        return NULL;
    next->aliases = (Aliases){0};
    /* It may have been written until now, so its retention starts here. */
    next->rollover_millis = clock_epoch_millis();
    return next;
}

typedef struct Modifier {
    Change change;
    StrMap drafts; /* Of DataStream, by name. */
} Modifier;

static const DataStream *owner_of(const Modifier *modifier, Str index)
{
    VEC_FOR_EACH(entry, &modifier->drafts)
        if (stream_position(entry->value, index) != SIZE_MAX)
            return entry->value;
    const DataStream *owner = cluster_state_owner(modifier->change.state, index);
    return owner && !str_map_get(&modifier->drafts, owner->name) ? owner : NULL;
}

static bool add(Modifier *modifier, DataStream *stream, const IndexMeta *meta, Error *err)
{
    const DataStream *owner = owner_of(modifier, meta->name);
    if (owner)
        return owner == stream ||
               error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot add index [%.*s] to data stream [%.*s] because it is already a "
                         "backing index on data stream [%.*s]",
                         STR_ARG(meta->name), STR_ARG(stream->name), STR_ARG(owner->name));
    if (!(meta = adopt(&modifier->change, meta, stream->name, STR_NONE, err)))
        return false;
    stream_prepend(stream, meta, modifier->change.scratch);
    stream->generation++;
    return true;
}

static bool take_out(Change *change, DataStream *stream, const IndexMeta *meta, bool deletes,
                     Error *err)
{
    size_t position = stream_position(stream, meta->name);
    if (position == SIZE_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "index [%.*s] not found in data stream [%.*s]",
                         STR_ARG(meta->name), STR_ARG(stream->name));
    if (position + 1 == stream->indices.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot remove backing index [%.*s] of data stream [%.*s] because it is "
                         "the write index",
                         STR_ARG(meta->name), STR_ARG(stream->name));
    if (!blocks_check(meta, deletes ? ACCESS_DROP : ACCESS_WRITE_METADATA, err))
        return false;
    if (deletes) {
        stream_forget_index(stream, position, change->scratch);
        change_drop(change, meta);
        return true;
    }
    stream_remove(stream, position);
    stream->generation++;
    return set_hidden(change, meta, false, err) != NULL;
}

static bool apply(Modifier *modifier, const BackingAction *action, Error *err)
{
    Change *change = &modifier->change;
    if (!warrant_check(change->state, NEED_MANAGE_INDEX, action->stream, err) ||
        !warrant_check(change->state, NEED_MANAGE_INDEX, action->index, err) ||
        (action->verb == BACKING_ADD &&
         !warrant_check_new_name(change->state, action->index, action->stream, err)))
        return false;
    const DataStream *stored = cluster_state_stream(change->state, action->stream);
    const IndexMeta *meta = change_index(change, action->index);
    if (!stored || !meta)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s [%.*s] not found",
                         stored ? "index" : "data stream",
                         STR_ARG(stored ? action->index : action->stream));
    DataStream *stream = str_map_get(&modifier->drafts, stored->name);
    if (!stream) {
        stream = arena_new(change->scratch, DataStream);
        *stream = stream_copy(stored, change->scratch);
        str_map_put(change->scratch, &modifier->drafts, stored->name, stream);
    }
    return action->verb == BACKING_ADD
               ? add(modifier, stream, meta, err)
               : take_out(change, stream, meta, action->verb == BACKING_DELETE, err);
}

bool node_modify_streams(Node *node, BackingActions actions, Error *err)
{
    Modifier modifier = {.change = change_begin(node)};
    bool ok = true;
    for (size_t i = 0; ok && i < actions.len; i++)
        ok = apply(&modifier, &actions.items[i], err);
    VEC_FOR_EACH(entry, &modifier.drafts)
        change_put_stream(&modifier.change, entry->value);
    ok = ok && change_commit(&modifier.change, err);
    change_end(&modifier.change);
    return ok;
}

static bool migrate(Change *change, Str name, Error *err)
{
    const IndexGroup *group = cluster_state_group(change->state, name);
    if (!group || group->items[0].stream)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "alias [%.*s] of indices does not exist",
                         STR_ARG(name));
    if (!group->writer)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "alias [%.*s] must specify a write index",
                         STR_ARG(name));
    DataStream stream;
    IndexMeta *writer = NULL;
    if (!change_start_stream(change, name, &stream, err))
        return false;
    VEC_FOR_EACH(member, group) {
        const Alias *alias = member->alias;
        if (alias->filter || alias->index_routing.len || alias->search_routing.len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "alias [%.*s] may not have custom filtering or routing",
                             STR_ARG(name));
        IndexMeta *meta = adopt(change, member->index, name, name, err);
        if (!meta)
            return false;
        if (member == group->writer)
            writer = meta;
        else
            vec_push(change->scratch, &stream.indices, meta);
    }
    vec_push(change->scratch, &stream.indices, writer);
    stream.generation = 1;
    change_put_stream(change, &stream);
    return change_commit(change, err);
}

bool node_migrate_to_stream(Node *node, Str alias, Error *err)
{
    Change change = change_begin(node);
    bool ok =
        warrant_check(change.state, NEED_MANAGE_INDEX, alias, err) && migrate(&change, alias, err);
    change_end(&change);
    return ok;
}
