#include "node/search/preference.h"
#include "node/node.h"

static bool take_prefix(Str *text, const char *prefix)
{
    bool found = str_starts_with(*text, str_from(prefix));
    if (found)
        *text = str_skip(*text, strlen(prefix));
    return found;
}

static bool read_shards(Str list, Arena *arena, Preference *preference, Error *err)
{
    int64_t number = -1;
    for (Str item; str_split_next(&list, ',', &item);) {
        if (!str_to_int64(item, &number))
            return error_set(err, ERR_NUMBER_FORMAT, "For input string: \"%.*s\"", STR_ARG(item));
        vec_push(arena, &preference->shards, number);
    }
    return preference->shards.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "preference [_shards] names no shard");
}

static bool names_node(const Node *node, Str list)
{
    for (Str item; str_split_next(&list, ',', &item);)
        if (str_is(item, node->id) || str_is(item, "_local") || str_is(item, "_all") ||
            str_is(item, "_master") || str_matches_glob(node->name, item))
            return true;
    return false;
}

bool preference_parse(const Node *node, Str text, Arena *arena, Preference *preference, Error *err)
{
    *preference = (Preference){0};
    Str shards = STR_NONE;
    if (take_prefix(&text, "_shards:")) {
        str_split_next(&text, '|', &shards);
        if (!read_shards(shards, arena, preference, err))
            return false;
    }
    if (take_prefix(&text, "_only_nodes:"))
        return names_node(node, text) ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "no data nodes with criteria [%.*s] found",
                         STR_ARG(text));
    return !str_starts_with(text, STR("_")) || str_is(text, "_local") ||
           str_is(text, "_only_local") || str_starts_with(text, STR("_prefer_nodes:")) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "no Preference for [%.*s]", STR_ARG(text));
}

bool preference_allows(const Preference *preference, int shard)
{
    VEC_FOR_EACH(number, &preference->shards) {
        if (*number == shard)
            return true;
    }
    return preference->shards.len == 0;
}
