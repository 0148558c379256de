#include "cluster/resolve.h"
#include "base/clock.h"
#include "base/map.h"
#include "cluster/names.h"
#include "cluster/permit.h"

bool indices_options_expand(IndicesOptions *options, StrList states, Error *err)
{
    options->expand_open = options->expand_closed = options->expand_hidden = false;
    VEC_FOR_EACH(state, &states) {
        bool all = str_is(*state, "all");
        bool open = str_is(*state, "open"), closed = str_is(*state, "closed"),
             hidden = str_is(*state, "hidden");
        if (!all && !open && !closed && !hidden && !str_is(*state, "none"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "No valid expand wildcard value [%.*s]",
                             STR_ARG(*state));
        options->expand_open |= all || open;
        options->expand_closed |= all || closed;
        options->expand_hidden |= all || hidden;
    }
    return true;
}

bool expression_is_wildcard(Str expression)
{
    return str_is(expression, "_all") || str_find(expression, '*') != STR_NOT_FOUND;
}

bool error_index_not_found(Error *err, Str name)
{
    error_set(err, ERR_INDEX_NOT_FOUND, "no such index [%.*s]", STR_ARG(name));
    return error_locate(err, name, -1);
}

bool error_index_closed(Error *err, Str name)
{
    error_set(err, ERR_INDEX_CLOSED, "closed");
    return error_locate(err, name, -1);
}

bool error_no_write_index(Error *err, Str group)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "no write index is defined for alias [%.*s]. The write index may be "
                     "explicitly disabled using is_write_index=false or the alias points to "
                     "multiple indices without one being designated as a write index",
                     STR_ARG(group));
}

/* Whether a wildcard reaches a name that it matches. */
static bool wildcard_sees(Str pattern, Str name, bool hidden, IndicesOptions options)
{
    return !hidden || options.expand_hidden ||
           (str_starts_with(pattern, STR(".")) && str_starts_with(name, STR(".")));
}

bool expressions_reach(StrList expressions, Str name, bool hidden, IndicesOptions options)
{
    bool listed = expressions.len == 0 && wildcard_sees(STR("*"), name, hidden, options);
    VEC_FOR_EACH(expression, &expressions) {
        bool exclude = expression != expressions.items && str_starts_with(*expression, STR("-"));
        Str pattern = str_is(*expression, "_all") ? STR("*") : str_skip(*expression, exclude);
        if (str_matches_glob(name, pattern))
            listed = !exclude && (listed || !expression_is_wildcard(pattern) ||
                                  wildcard_sees(pattern, name, hidden, options));
    }
    return listed;
}

/* How an index was reached. */
typedef struct Choice {
    uint32_t alias_count;
    bool direct;
    bool *aliases; /* One for each of the index's, once any was used. */
} Choice;

typedef struct Resolver {
    const ClusterState *state;
    IndicesOptions options;
    Arena *arena;
    NameUse use;
    Choice *choices;
} Resolver;

static bool may_use(const Resolver *resolver, Str name)
{
    return name_is_permitted(resolver->state, resolver->use, name, NULL);
}

static void choose_member(Resolver *resolver, const GroupMember *member, bool chosen)
{
    Choice *choice = &resolver->choices[member->position];
    if (!member->alias) {
        choice->direct = chosen;
        return;
    }
    const Aliases *aliases = cluster_state_aliases(resolver->state, member->position);
    if (!choice->aliases)
        choice->aliases = arena_array(resolver->arena, bool, aliases->len);
    bool *used = &choice->aliases[member->alias - aliases->items];
    choice->alias_count += (uint32_t)(chosen - *used);
    *used = chosen;
}

static void drop_index(Resolver *resolver, size_t position)
{
    Choice *choice = &resolver->choices[position];
    if (choice->alias_count)
        memset(choice->aliases, 0, cluster_state_aliases(resolver->state, position)->len);
    *choice = (Choice){.aliases = choice->aliases};
}

/* Chooses or drops an index that a wildcard matched, perhaps through `member`. */
static bool apply_match(Resolver *resolver, size_t position, const GroupMember *member,
                        bool exclude)
{
    const IndexMeta *meta = resolver->state->items[position];
    if (exclude)
        drop_index(resolver, position);
    else if (!(meta->closed ? resolver->options.expand_closed : resolver->options.expand_open))
        return false;
    else if (member)
        choose_member(resolver, member, true);
    else
        resolver->choices[position].direct = true;
    return true;
}

/* Only the names that open with the text before the first `*` are visited. Returns whether any
 * index was reached. */
static bool apply_wildcard(Resolver *resolver, Str pattern, bool exclude)
{
    const ClusterState *state = resolver->state;
    Str prefix = str_slice(pattern, 0, str_find(pattern, '*'));
    bool any = false, any_ending = prefix.len + 1 == pattern.len;
    for (size_t i = cluster_state_lower_bound(state, prefix);
         i < state->len && str_starts_with(state->items[i]->name, prefix); i++) {
        const IndexMeta *meta = state->items[i];
        if ((any_ending || str_matches_glob(meta->name, pattern)) &&
            (exclude || (wildcard_sees(pattern, meta->name, meta->hidden, resolver->options) &&
                         may_use(resolver, meta->name))))
            any |= apply_match(resolver, i, NULL, exclude);
    }
    if (resolver->options.ignore_aliases)
        return any;
    const IndexGroups *groups = cluster_state_groups(state);
    for (size_t i = str_lower_bound(groups->items, groups->len, sizeof(IndexGroup), prefix);
         i < groups->len && str_starts_with(groups->items[i].name, prefix); i++) {
        const IndexGroup *group = &groups->items[i];
        /* `*` needs an alias only for a caller who has no other name for its indices. */
        bool stands_in = pattern.len == 1 && group->items[0].alias;
        if ((stands_in && !warrant_now().judge) ||
            !(any_ending || str_matches_glob(group->name, pattern)) ||
            !wildcard_sees(pattern, group->name, group->hidden, resolver->options) ||
            !may_use(resolver, group->name))
            continue;
        VEC_FOR_EACH(member, group)
            if (!stands_in ||
                wildcard_sees(pattern, member->index->name,
                              member->stream ? member->stream->hidden : member->index->hidden,
                              resolver->options))
                any |= apply_match(resolver, member->position, member, exclude);
    }
    return any;
}

static bool apply_name(Resolver *resolver, Str name, bool exclude, Error *err)
{
    size_t position = cluster_state_position(resolver->state, name);
    if (!(exclude && position != SIZE_MAX) &&
        !name_is_permitted(resolver->state, resolver->use, name, err))
        return exclude || resolver->options.ignore_unavailable;
    if (position != SIZE_MAX) {
        if (exclude)
            drop_index(resolver, position);
        resolver->choices[position].direct = !exclude;
        return true;
    }
    const IndexGroup *group = cluster_state_group(resolver->state, name);
    if (group && !resolver->options.ignore_aliases) {
        VEC_FOR_EACH(member, group)
            choose_member(resolver, member, !exclude);
        return true;
    }
    if (exclude || resolver->options.ignore_unavailable)
        return true;
    if (!group)
        return error_index_not_found(err, name);
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "The provided expression [%.*s] matches %s, specify the corresponding "
                     "concrete indices instead.",
                     STR_ARG(name), group->items[0].alias ? "an alias" : "a data stream");
}

bool expression_check_local(Str expression, Error *err)
{
    return str_find(expression, ':') >= str_find(expression, '<') ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Cross-cluster calls are not supported in this context but remote indices "
                     "were requested: [%.*s]",
                     STR_ARG(expression));
}

static bool apply_expression(Resolver *resolver, Str expression, bool first, int64_t now_millis,
                             Error *err)
{
    bool exclude = !first && str_starts_with(expression, STR("-"));
    Str name = str_skip(expression, exclude);
    if (!name_expand_dates(&name, now_millis, resolver->arena, err))
        return false;
    if (!expression_check_local(name, err))
        return false;
    /* With `expand_wildcards=none`, a pattern is a name like any other. */
    bool expands = resolver->options.expand_open || resolver->options.expand_closed;
    if (str_is(name, "_all") || (expands && expression_is_wildcard(name)))
        return apply_wildcard(resolver, str_is(name, "_all") ? STR("*") : name, exclude) ||
               exclude || resolver->options.allow_no_indices || error_index_not_found(err, name);
    if (str_starts_with(name, STR("_")))
        return error_set(err, ERR_INVALID_INDEX_NAME,
                         "Invalid index name [%.*s], must not start with '_'.", STR_ARG(name));
    return apply_name(resolver, name, exclude, err);
}

static bool is_chosen(const Choice *choice)
{
    return choice->direct || choice->alias_count;
}

/* Leaves chosen only the indices that the request may use. */
static bool choose(Resolver *resolver, StrList expressions, Error *err)
{
    const ClusterState *state = resolver->state;
    IndicesOptions options = resolver->options;
    Str all = STR("_all");
    if (expressions.len == 0)
        expressions = (StrList){&all, 1};
    resolver->choices = arena_array(resolver->arena, Choice, state->len);
    int64_t now_millis = clock_epoch_millis();
    for (size_t i = 0; i < expressions.len; i++)
        if (!apply_expression(resolver, expressions.items[i], i == 0, now_millis, err))
            return false;
    bool any = false;
    for (size_t i = 0; i < state->len; i++) {
        if (!is_chosen(&resolver->choices[i]))
            continue;
        const IndexMeta *meta = state->items[i];
        if (meta->closed && !options.allow_closed) {
            if (!options.ignore_unavailable)
                return error_index_closed(err, meta->name);
            drop_index(resolver, i);
        } else if (!(any = blocks_check(meta, options.access, err))) {
            return false;
        }
    }
    return any || options.allow_no_indices || error_index_not_found(err, expressions.items[0]);
}

bool resolve_indices(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, IndexMetaList *indices, Error *err)
{
    Resolver resolver = {state, options, arena, USE_AS_REQUESTED, NULL};
    if (!choose(&resolver, expressions, err))
        return false;
    *indices = (IndexMetaList){0};
    for (size_t i = 0; i < state->len; i++)
        if (is_chosen(&resolver.choices[i]))
            vec_push(arena, indices, state->items[i]);
    return true;
}

bool resolve_streams(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, DataStreams *streams, Error *err)
{
    VEC_FOR_EACH(expression, &expressions)
        if (!expression_check_local(*expression, err))
            return false;
    for (size_t i = 0; i < expressions.len && !options.ignore_unavailable; i++) {
        Str name = expressions.items[i];
        if (expression_is_wildcard(name) || (i && str_starts_with(name, STR("-"))))
            continue;
        if (!name_is_permitted(state, USE_AS_REQUESTED, name, err))
            return false;
        if (!cluster_state_stream(state, name) && !cluster_state_index(state, name))
            return error_index_not_found(err, name);
    }
    DataStreams all = cluster_state_streams(state);
    *streams = (DataStreams){0};
    VEC_FOR_EACH(stream, &all)
        if (expressions_reach(expressions, (*stream)->name, (*stream)->hidden, options) &&
            name_is_permitted(state, USE_AS_REQUESTED, (*stream)->name, NULL))
            vec_push(arena, streams, *stream);
    return true;
}

static StrMap set_of(StrList values, Arena *arena)
{
    StrMap set = {0};
    VEC_FOR_EACH(value, &values)
        str_map_put(arena, &set, *value, value);
    return set;
}

static StrList values_of(const StrMap *set, Arena *arena)
{
    StrList values = {set->len ? arena_array(arena, Str, set->len) : NULL, set->len};
    for (size_t i = 0; i < set->len; i++)
        values.items[i] = set->items[i].key;
    return values;
}

/* Narrows `scope` to what the chosen aliases show. False if they permit no `requested` routing. */
static bool narrow(const Choice *choice, const Aliases *aliases, const StrMap *requested,
                   Arena *arena, IndexScope *scope)
{
    bool unfiltered = false, unrouted = false;
    StrMap permitted = {0};
    for (size_t i = 0; i < aliases->len; i++) {
        const Alias *alias = &aliases->items[i];
        if (!choice->aliases[i])
            continue;
        if (alias->filter)
            vec_push(arena, &scope->filters, alias->filter);
        else
            unfiltered = true;
        StrList values = alias->search_routing.len ? arena_split(arena, alias->search_routing, ',')
                                                   : (StrList){0};
        unrouted |= values.len == 0;
        VEC_FOR_EACH(value, &values)
            if (requested->len == 0 || str_map_get(requested, *value))
                str_map_put(arena, &permitted, *value, value);
    }
    if (unfiltered)
        scope->filters.len = 0;
    if (!unrouted)
        scope->routing = values_of(&permitted, arena);
    return unrouted || permitted.len;
}

bool resolve_scopes(const ClusterState *state, StrList expressions, StrList routing,
                    IndicesOptions options, Arena *arena, IndexScopes *scopes, Error *err)
{
    Resolver resolver = {state, options, arena, USE_TO_READ_DOCUMENTS, NULL};
    resolver.options.access |= ACCESS_READ;
    if (!choose(&resolver, expressions, err))
        return false;
    StrMap requested = set_of(routing, arena);
    routing = values_of(&requested, arena);
    *scopes = (IndexScopes){0};
    for (size_t i = 0; i < state->len; i++) {
        const Choice *choice = &resolver.choices[i];
        if (!is_chosen(choice))
            continue;
        IndexScope scope = {.meta = state->items[i], .routing = routing};
        if (choice->direct ||
            narrow(choice, cluster_state_aliases(state, i), &requested, arena, &scope))
            vec_push(arena, scopes, scope);
    }
    return true;
}

static bool pick_member(const IndexGroup *group, Access access, GroupMember *target, Error *err)
{
    if (access == ACCESS_WRITE && !group->writer)
        return error_no_write_index(err, group->name);
    if (access != ACCESS_WRITE && !group->items[0].alias) {
        error_set(err, ERR_INDEX_NOT_FOUND,
                  "no such index [%.*s]: it is a data stream, so name one of its backing indices",
                  STR_ARG(group->name));
        return error_locate(err, group->name, -1);
    }
    if (access != ACCESS_WRITE && group->len > 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "alias [%.*s] has more than one index associated with it [%.*s, %.*s%s], "
                         "can't execute a single index op",
                         STR_ARG(group->name), STR_ARG(group->items[0].index->name),
                         STR_ARG(group->items[1].index->name), group->len > 2 ? ", ..." : "");
    *target = access == ACCESS_WRITE ? *group->writer : group->items[0];
    return true;
}

bool resolve_single(const ClusterState *state, Str name, Access access, GroupMember *target,
                    Error *err)
{
    /* A bulk has checked each item, by the name that it came with. */
    if (access != ACCESS_WRITE &&
        !name_is_permitted(state, access == ACCESS_READ ? USE_TO_READ_DOCUMENTS : USE_AS_REQUESTED,
                           name, err))
        return false;
    size_t position = cluster_state_position(state, name);
    const IndexGroup *group = position == SIZE_MAX ? cluster_state_group(state, name) : NULL;
    if (position != SIZE_MAX)
        *target = (GroupMember){.position = position, .index = state->items[position]};
    else if (!group) /* A write goes on to refuse the name as that of a new index. */
        return (access == ACCESS_WRITE || expression_check_local(name, err)) &&
               error_index_not_found(err, name);
    else if (!pick_member(group, access, target, err))
        return false;
    return target->index->closed ? error_index_closed(err, target->index->name)
                                 : blocks_check(target->index, access, err);
}
