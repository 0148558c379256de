#include "node/admin/aliases.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/change.h"

/* A step is one alias on one index, or a wildcard tried on so many. */
enum { MAX_STEPS = 1000000, MATCHES_PER_STEP = 64 };

typedef struct Updater {
    Change change;
    StrMap drafts; /* For each index that changes: its aliases by name, NULL once removed. */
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

static void draft(Updater *updater, const IndexMeta *meta, Str name, const Alias *alias)
{
    Arena *scratch = updater->change.scratch;
    StrMapEntry *entry = str_map_entry(scratch, &updater->drafts, meta->name);
    if (!entry->value) {
        entry->value = arena_new(scratch, StrMap);
        aliases_to_map(scratch, &meta->aliases, entry->value);
    }
    str_map_put(scratch, entry->value, name, (void *)alias);
}

static bool add(Updater *updater, const AliasAction *action, Error *err)
{
    Arena *scratch = updater->change.scratch;
    VEC_FOR_EACH(name, &action->names) {
        Alias *alias = arena_copy(scratch, &action->options, sizeof *alias);
        alias->name = *name;
        if (!alias_check(alias, scratch, err))
            return false;
        VEC_FOR_EACH(meta, &action->resolved) {
            if (!change_index(&updater->change, (*meta)->name))
                return error_index_not_found(err, (*meta)->name);
            if (!alias_check_index(alias, (*meta)->mapping, err))
                return false;
            draft(updater, *meta, *name, alias);
        }
    }
    return true;
}

/* Like the indices, the aliases to remove are looked up as they were before the first action. */
static bool remove_from(Updater *updater, AliasAction *action, const IndexMeta *meta, Error *err)
{
    const Aliases *aliases = &meta->aliases;
    bool found = false, literal = true;
    VEC_FOR_EACH(name, &action->names)
        literal &= !expression_is_wildcard(*name) && !str_starts_with(*name, STR("-"));
    if (!literal && !take_steps(updater, aliases->len * action->names.len / MATCHES_PER_STEP, err))
        return false;
    for (size_t i = 0; i < (literal ? action->names.len : aliases->len); i++) {
        const Alias *alias =
            literal ? aliases_find(aliases, action->names.items[i]) : &aliases->items[i];
        if (!alias || !(literal || names_select(action->names, alias->name)))
            continue;
        draft(updater, meta, alias->name, NULL);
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
    VEC_FOR_EACH(meta, &action->resolved)
        if (action->verb == ALIAS_REMOVE && !remove_from(updater, action, *meta, err))
            return false;
    return true;
}

static bool resolve_action(Updater *updater, AliasAction *action, Arena *arena, Error *err)
{
    bool drops = action->verb == ALIAS_REMOVE_INDEX;
    IndicesOptions options = {.expand_open = true,
                              .allow_closed = true,
                              .ignore_aliases = true,
                              .access = drops ? ACCESS_DROP : ACCESS_WRITE_METADATA};
    VEC_FOR_EACH(name, &action->names)
        if (!name_expand_dates(name, clock_epoch_millis(), arena, err))
            return false;
    Arena *scratch = arena_create_child(arena);
    IndexMetaList found = {0};
    bool ok =
        resolve_indices(updater->change.state, action->indices, options, scratch, &found, err) &&
        take_steps(updater, found.len * MAX(action->names.len, 1), err);
    for (size_t i = 0; ok && i < found.len; i++) {
        vec_push(arena, &action->resolved, found.items[i]);
        if (drops)
            change_drop(&updater->change, found.items[i]);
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
        if (meta)
            change_set_aliases(change, change_copy(change, meta), &aliases);
    }
    return change->edits.len ? change_commit(change, err)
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
