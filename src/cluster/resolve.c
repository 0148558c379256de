#include "cluster/resolve.h"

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

static bool wildcard_reaches(const IndexMeta *meta, Str pattern, IndicesOptions options)
{
    bool asks_for_dot = str_starts_with(pattern, STR(".")) && str_starts_with(meta->name, STR("."));
    return options.expand_open && (!meta->hidden || options.expand_hidden || asks_for_dot) &&
           str_matches_glob(meta->name, pattern);
}

static bool apply_wildcard(const ClusterState *state, Str expression, IndicesOptions options,
                           bool *chosen, Error *err)
{
    Str pattern = str_is(expression, "_all") ? STR("*") : expression;
    bool any = false;
    for (size_t i = 0; i < state->len; i++)
        if (wildcard_reaches(state->items[i], pattern, options))
            any = chosen[i] = true;
    return any || options.allow_no_indices || error_index_not_found(err, expression);
}

static bool apply_expression(const ClusterState *state, Str expression, bool first,
                             IndicesOptions options, bool *chosen, Error *err)
{
    if (!first && str_starts_with(expression, STR("-"))) {
        for (size_t i = 0; i < state->len; i++)
            chosen[i] &= !str_matches_glob(state->items[i]->name, str_skip(expression, 1));
        return true;
    }
    if (str_find(expression, ':') != STR_NOT_FOUND || str_starts_with(expression, STR("<")))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "remote clusters and date math in index expressions are not supported: [%.*s]",
            STR_ARG(expression));
    if (expression_is_wildcard(expression))
        return apply_wildcard(state, expression, options, chosen, err);
    if (str_starts_with(expression, STR("_")))
        return error_set(err, ERR_INVALID_INDEX_NAME,
                         "Invalid index name [%.*s], must not start with '_'.",
                         STR_ARG(expression));
    size_t position = cluster_state_position(state, expression);
    if (position == SIZE_MAX)
        return options.ignore_unavailable || error_index_not_found(err, expression);
    chosen[position] = true;
    return true;
}

bool resolve_indices(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, IndexMetaList *indices, Error *err)
{
    Str all = STR("_all");
    if (expressions.len == 0)
        expressions = (StrList){&all, 1};
    bool *chosen = arena_array(arena, bool, state->len);
    for (size_t i = 0; i < expressions.len; i++)
        if (!apply_expression(state, expressions.items[i], i == 0, options, chosen, err))
            return false;
    *indices = (IndexMetaList){0};
    for (size_t i = 0; i < state->len; i++)
        if (chosen[i])
            vec_push(arena, indices, state->items[i]);
    return indices->len || options.allow_no_indices ||
           error_index_not_found(err, expressions.items[0]);
}
