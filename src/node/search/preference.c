#include "node/search/preference.h"
#include "cluster/node_filter.h"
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

static void read_nodes(Node *node, Str list, Arena *arena, Preference *preference)
{
    const Members *members = cluster_state(node->cluster, arena)->members;
    preference->text = list;
    StrList filters = arena_split(arena, list, ',');
    MemberList named = members_select(members, filters, str_from(node->id), arena);
    for (size_t i = 0; filters.len && i < named.len; i++)
        vec_push(arena, &preference->nodes, named.items[i]->id);
}

bool preference_parse(Node *node, Str text, Arena *arena, Preference *preference, Error *err)
{
    *preference = (Preference){0};
    Str shards = STR_NONE;
    if (take_prefix(&text, "_shards:")) {
        str_split_next(&text, '|', &shards);
        if (!read_shards(shards, arena, preference, err))
            return false;
    }
    preference->text = text;
    if (str_is(text, "_local") || str_is(text, "_only_local")) {
        preference->kind = str_is(text, "_local") ? PREFER_NODES : PREFER_ONLY_NODES;
        vec_push(arena, &preference->nodes, str_from(node->id));
    } else if (take_prefix(&text, "_prefer_nodes:")) {
        preference->kind = PREFER_NODES;
        read_nodes(node, text, arena, preference);
    } else if (take_prefix(&text, "_only_nodes:")) {
        preference->kind = PREFER_ONLY_NODES;
        read_nodes(node, text, arena, preference);
        if (preference->nodes.len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "no data nodes with criteria [%.*s] found",
                             STR_ARG(text));
    } else if (str_starts_with(text, STR("_"))) {
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no Preference for [%.*s]", STR_ARG(text));
    } else if (text.len) {
        preference->kind = PREFER_SAME_COPIES;
    }
    return true;
}

bool preference_names(const Preference *preference, Str node)
{
    VEC_FOR_EACH(id, &preference->nodes) {
        if (str_equals(*id, node))
            return true;
    }
    return false;
}

bool preference_permits(const Preference *preference, Str node)
{
    return preference->kind != PREFER_ONLY_NODES || preference_names(preference, node);
}

bool preference_allows(const Preference *preference, int shard)
{
    VEC_FOR_EACH(number, &preference->shards) {
        if (*number == shard)
            return true;
    }
    return preference->shards.len == 0;
}
