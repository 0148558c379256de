#include "node/admin/aliases.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/change.h"
#include "node/stream/streams.h"
#include "security/warrant.h"

/* A step is one alias on one index, or a wildcard tried on so many. */
enum { MAX_STEPS = 1000000, MATCHES_PER_STEP = 64 };

typedef struct Updater {
    Change change;
    StrMap drafts; /* For each holder that changes: its aliases by name, NULL once removed. */
    size_t steps;
} Updater;

bool error_aliases_missing(Error *err, StrList names)
{
    Buf list = {0};
    VEC_FOR_EACH(name, &names)
        buf_format(&list, "%s%.*s", list.len ? ", " : "", STR_ARG(*name));
    error_set(err, ERR_ALIASES_NOT_FOUND, "aliases [%.*s] missing", STR_ARG(buf_str(&list)));
    buf_free(&list);
    return false;
}

static bool take_steps(Updater *updater, size_t count, Error *err)
{
    return (updater->steps += count) <= MAX_STEPS ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "the actions concern more than [%d] pairs of an index and an alias",
                     MAX_STEPS);
}

static void draft(Updater *updater, const AliasHolder *holder, Str name, const Alias *alias)
{
    Arena *scratch = updater->change.scratch;
    StrMapEntry *entry = str_map_entry(scratch, &updater->drafts, holder->name);
    if (!entry->value) {
        entry->value = arena_new(scratch, StrMap);
        aliases_to_map(scratch, holder->aliases, entry->value);
    }
    str_map_put(scratch, entry->value, name, (void *)alias);
}

static bool check_holder(const Change *change, Str name, const Alias *alias, Error *err)
{
    const DataStream *owner = cluster_state_owner(change->state, name);
    const IndexMeta *meta = change_index(change, name);
    if (cluster_state_stream(change->state, name))
        return alias->index_routing.len + alias->search_routing.len == 0 ||
               error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "aliases that point to data streams don't support routing");
    if (owner)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] is a backing index, and cannot have an alias; give it to data "
                         "stream [%.*s] instead",
                         STR_ARG(name), STR_ARG(owner->name));
    return meta ? alias_check_index(alias, meta->mapping, err) : error_index_not_found(err, name);
}

static bool add(Updater *updater, const AliasAction *action, Error *err)
{
    Arena *scratch = updater->change.scratch;
    VEC_FOR_EACH(name, &action->names) {
        Alias *alias = arena_copy(scratch, &action->options, sizeof *alias);
        alias->name = *name;
        if (!alias_check(alias, scratch, err))
            return false;
        VEC_FOR_EACH(holder, &action->resolved) {
            if (!warrant_check_new_name(updater->change.state, holder->name, *name, err) ||
                !check_holder(&updater->change, holder->name, alias, err))
                return false;
            draft(updater, holder, *name, alias);
        }
    }
    return true;
}

/* Like the indices, the aliases to remove are looked up as they were before the first action. */
static bool remove_from(Updater *updater, AliasAction *action, const AliasHolder *holder,
                        Error *err)
{
    const Aliases *aliases = holder->aliases;
    bool found = false, literal = true;
    VEC_FOR_EACH(name, &action->names)
        literal &= !expression_is_wildcard(*name) && !str_starts_with(*name, STR("-"));
    if (!literal && !take_steps(updater, aliases->len * action->names.len / MATCHES_PER_STEP, err))
        return false;
    for (size_t i = 0; i < (literal ? action->names.len : aliases->len); i++) {
        const Alias *alias =
            literal ? aliases_find(aliases, action->names.items[i]) : &aliases->items[i];
        if (!alias || !(literal || names_select(action->names, alias->name)) ||
            !name_is_permitted(updater->change.state, USE_AS_REQUESTED, alias->name, NULL))
            continue;
        draft(updater, holder, alias->name, NULL);
        found = true;
    }
    action->found_nothing &= !found;
    return found || !action->must_exist || error_aliases_missing(err, action->names);
}

static bool apply(Updater *updater, AliasAction *action, Error *err)
{
    if (action->verb == ALIAS_ADD)
        return add(updater, action, err);
    action->found_nothing = action->verb == ALIAS_REMOVE;
    VEC_FOR_EACH(holder, &action->resolved)
        if (action->verb == ALIAS_REMOVE && !remove_from(updater, action, holder, err))
            return false;
    return true;
}

/* Adds the streams that the action names, and returns its other expressions. */
static StrList take_streams(const ClusterState *state, AliasAction *action, Arena *arena,
                            Arena *scratch)
{
    StrList others = {arena_array(scratch, Str, action->indices.len), 0};
    DataStreams all = cluster_state_streams(state);
    VEC_FOR_EACH(stream, &all)
        if (expressions_reach(action->indices, (*stream)->name, (*stream)->hidden,
                              (IndicesOptions){0}) &&
            name_is_permitted(state, USE_AS_REQUESTED, (*stream)->name, NULL))
            vec_push(arena, &action->resolved, (AliasHolder){(*stream)->name, &(*stream)->aliases});
    VEC_FOR_EACH(expression, &action->indices)
        if (!cluster_state_stream(state, *expression) ||
            !name_is_permitted(state, USE_AS_REQUESTED, *expression, NULL))
            others.items[others.len++] = *expression;
    return others;
}

static bool resolve_action(Updater *updater, AliasAction *action, Arena *arena, Error *err)
{
    bool drops = action->verb == ALIAS_REMOVE_INDEX;
    IndicesOptions options = {.expand_open = true,
                              .allow_closed = true,
                              .ignore_aliases = true,
                              .access = drops ? ACCESS_DROP : ACCESS_WRITE_METADATA};
    VEC_FOR_EACH(name, &action->names)
        if (!name_expand_dates(name, clock_epoch_millis(), arena, err) ||
            (!expression_is_wildcard(*name) && !str_starts_with(*name, STR("-")) &&
             !name_is_permitted(updater->change.state, USE_AS_REQUESTED, *name, err)))
            return false;
    Arena *scratch = arena_create_child(arena);
    IndexMetaList found = {0};
    const ClusterState *state = updater->change.state;
    StrList others = drops ? action->indices : take_streams(state, action, arena, scratch);
    options.allow_no_indices = action->resolved.len > 0;
    bool ok =
        (others.len == 0 || resolve_indices(state, others, options, scratch, &found, err)) &&
        take_steps(updater, (found.len + action->resolved.len) * MAX(action->names.len, 1), err);
    for (size_t i = 0; ok && i < found.len; i++) {
        const IndexMeta *meta = found.items[i];
        vec_push(arena, &action->resolved, (AliasHolder){meta->name, &meta->aliases});
        if (drops && (ok = index_check_deletable(state, meta, err)))
            change_drop(&updater->change, meta);
    }
    arena_free(scratch);
    return ok;
}

static bool update(Updater *updater, AliasActions *actions, Arena *arena, Error *err)
{
    Change *change = &updater->change;
    change->state = cluster_state(change->node->cluster, arena);
    VEC_FOR_EACH(action, actions)
        if (!resolve_action(updater, action, arena, err))
            return false;
    VEC_FOR_EACH(action, actions)
        if (!apply(updater, action, err))
            return false;
    VEC_FOR_EACH(entry, &updater->drafts) {
        const IndexMeta *meta = change_index(change, entry->key);
        Aliases aliases = aliases_from_map(change->scratch, entry->value);
        const DataStream *stored = cluster_state_stream(change->state, entry->key);
        if (stored) {
            DataStream stream = *stored;
            stream.aliases = aliases;
            change_put_stream(change, &stream);
        } else if (meta) {
            change_set_aliases(change, change_copy(change, meta), &aliases);
        }
    }
    return change->edits.len + change->streams.len
               ? change_commit(change, err)
               : error_aliases_missing(err, actions->items[0].names);
}

bool node_update_aliases(Node *node, AliasActions *actions, Arena *arena, Error *err)
{
    if (actions->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "No action specified");
    Updater updater = {.change = change_begin(node)};
    bool ok = update(&updater, actions, arena, err);
    change_end(&updater.change);
    return ok;
}
