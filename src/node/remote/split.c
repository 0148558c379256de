#include "base/vec.h"
#include "node/remote/remotes.h"

typedef VEC(Str) Strs;

typedef struct Share {
    Strs expressions;
    bool excluded;
} Share;

typedef struct Splitter {
    Arena *arena;
    RemoteList remotes;
    Share *shares; /* One for each remote. */
    Strs local;
} Splitter;

/* Date math may hold colons, and a double one opens a selector. */
static size_t find_separator(Str expression)
{
    size_t colon = str_find(expression, ':');
    bool is_local = colon == STR_NOT_FOUND || str_starts_with(expression, STR("<")) ||
                    str_starts_with(expression, STR("-<")) ||
                    (colon > 0 && str_starts_with(str_skip(expression, colon), STR("::")));
    return is_local ? STR_NOT_FOUND : colon;
}

static bool deal(Splitter *splitter, Str expression, Error *err)
{
    size_t colon = find_separator(expression);
    if (colon == STR_NOT_FOUND) {
        vec_push(splitter->arena, &splitter->local, expression);
        return true;
    }
    if (colon == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "index name [%.*s] is invalid because the remote part is empty",
                         STR_ARG(expression));
    bool excludes = expression.ptr[0] == '-', found = false;
    Str pattern = str_slice(expression, excludes, colon), name = str_skip(expression, colon + 1);
    if (excludes && !str_is(name, "*"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "To exclude a cluster you must specify the '*' wildcard for the index "
                         "expression, but found: [%.*s]",
                         STR_ARG(name));
    for (size_t i = 0; i < splitter->remotes.len; i++) {
        if (!str_matches_glob(splitter->remotes.items[i]->alias, pattern))
            continue;
        found = true;
        if (excludes)
            splitter->shares[i].excluded = true;
        else
            vec_push(splitter->arena, &splitter->shares[i].expressions, name);
    }
    return (found || str_find(pattern, '*') != STR_NOT_FOUND ||
            error_no_such_remote(err, pattern)) &&
           budget_check(arena_budget(splitter->arena), err);
}

static const char *joined(const Str *items, size_t count, const char *separator, Arena *arena)
{
    Buf text = {0};
    for (size_t i = 0; i < count; i++)
        buf_format(&text, "%s%.*s", i ? separator : "", STR_ARG(items[i]));
    return buf_move_to_arena(&text, arena).ptr;
}

static bool check_exclusions(const Splitter *splitter, StrList expressions, Error *err)
{
    Arena *arena = splitter->arena;
    Strs absent = {0}, left = {0};
    bool any_excluded = false;
    if (splitter->local.len)
        vec_push(arena, &left, STR("(local)"));
    for (size_t i = 0; i < splitter->remotes.len; i++) {
        const Share *share = &splitter->shares[i];
        any_excluded |= share->excluded;
        if (share->excluded != (share->expressions.len > 0))
            vec_push(arena, share->excluded ? &absent : &left, splitter->remotes.items[i]->alias);
    }
    if (absent.len == 0 && (left.len || !any_excluded))
        return true;
    const char *input = joined(expressions.items, expressions.len, ",", arena);
    if (absent.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The '-' exclusions in the index expression list excludes all indexes. "
                         "Nothing to search. Input: [%s]",
                         input);
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Attempt to exclude cluster%s [%s] failed as %s not included in the list of "
                     "clusters to be included: [%s]. Input: [%s]",
                     absent.len > 1 ? "s" : "", joined(absent.items, absent.len, ", ", arena),
                     absent.len > 1 ? "they are" : "it is",
                     joined(left.items, left.len, ", ", arena), input);
}

bool remotes_split(Node *node, StrList expressions, Arena *arena, ClusterIndices *split, Error *err)
{
    *split = (ClusterIndices){.has_local = true, .local = expressions};
    bool any_remote = false;
    VEC_FOR_EACH(expression, &expressions)
        any_remote |= find_separator(*expression) != STR_NOT_FOUND;
    if (!any_remote)
        return true;
    Splitter splitter = {arena, .remotes = remotes_hold_all(node, arena)};
    splitter.shares = arena_array(arena, Share, splitter.remotes.len);
    VEC_FOR_EACH(expression, &expressions)
        if (!deal(&splitter, *expression, err))
            return false;
    if (!check_exclusions(&splitter, expressions, err))
        return false;
    split->has_local = splitter.local.len > 0;
    split->local = (StrList){splitter.local.items, splitter.local.len};
    split->remotes.items = arena_array(arena, RemoteIndices, splitter.remotes.len);
    for (size_t i = 0; i < splitter.remotes.len; i++) {
        const Strs *own = &splitter.shares[i].expressions;
        if (own->len && !splitter.shares[i].excluded)
            split->remotes.items[split->remotes.len++] =
                (RemoteIndices){splitter.remotes.items[i], {own->items, own->len}};
    }
    return true;
}
