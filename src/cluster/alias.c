#include "cluster/alias.h"
#include "json/compose.h"

static bool read_tristate(const Json *value, Tristate *state, Error *err)
{
    bool set;
    if (!json_read_bool(value, &set, err))
        return false;
    *state = set ? TRISTATE_TRUE : TRISTATE_FALSE;
    return true;
}

static bool read_option(const Json *member, const char *const *others, Alias *alias, Str *routing,
                        Error *err)
{
    for (; others && *others; others++)
        if (json_key_is(member, *others))
            return true;
    if (json_key_is(member, "filter")) {
        alias->filter = member->len ? member : NULL;
        return json_expect(member, JSON_OBJECT, err);
    }
    if (json_key_is(member, "routing"))
        return json_read_string(member, routing, err);
    if (json_key_is(member, "index_routing"))
        return json_read_string(member, &alias->index_routing, err);
    if (json_key_is(member, "search_routing"))
        return json_read_string(member, &alias->search_routing, err);
    if (json_key_is(member, "is_write_index"))
        return read_tristate(member, &alias->is_write_index, err);
    if (json_key_is(member, "is_hidden"))
        return read_tristate(member, &alias->is_hidden, err);
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown field [%.*s] in alias [%.*s]",
                     STR_ARG(member->key), STR_ARG(alias->name));
}

bool alias_read(const Json *object, const char *const *others, Alias *alias, Error *err)
{
    Str routing = STR_NONE;
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object)
        if (member->type != JSON_NULL && !read_option(member, others, alias, &routing, err))
            return false;
    if (!alias->index_routing.ptr)
        alias->index_routing = routing;
    if (!alias->search_routing.ptr)
        alias->search_routing = routing;
    return str_find(alias->index_routing, ',') == STR_NOT_FOUND ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "alias [%.*s] has several index routing values associated with it",
                     STR_ARG(alias->name));
}

bool aliases_read(const Json *object, Arena *arena, Aliases *aliases, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        Alias alias = {.name = member->key};
        if (!alias_read(member, NULL, &alias, err))
            return false;
        aliases_put(arena, aliases, &alias);
    }
    return true;
}

void alias_write(const Alias *alias, JsonWriter *out)
{
    json_key_str(out, alias->name);
    json_begin_object(out);
    json_put_value(out, "filter", alias->filter);
    if (alias->index_routing.len)
        json_put_string(out, "index_routing", alias->index_routing);
    if (alias->search_routing.len)
        json_put_string(out, "search_routing", alias->search_routing);
    if (alias->is_write_index)
        json_put_bool(out, "is_write_index", alias->is_write_index == TRISTATE_TRUE);
    if (alias->is_hidden)
        json_put_bool(out, "is_hidden", alias->is_hidden == TRISTATE_TRUE);
    json_end_object(out);
}

void aliases_write(const Aliases *aliases, JsonWriter *out)
{
    json_begin_object(out);
    VEC_FOR_EACH(alias, aliases)
        alias_write(alias, out);
    json_end_object(out);
}

static size_t position_of(const Aliases *aliases, Str name)
{
    return str_lower_bound(aliases->items, aliases->len, sizeof(Alias), name);
}

const Alias *aliases_find(const Aliases *aliases, Str name)
{
    size_t at = position_of(aliases, name);
    return at < aliases->len && str_equals(aliases->items[at].name, name) ? &aliases->items[at]
                                                                          : NULL;
}

void aliases_put(Arena *arena, Aliases *aliases, const Alias *alias)
{
    size_t at = position_of(aliases, alias->name);
    if (at == aliases->len || !str_equals(aliases->items[at].name, alias->name)) {
        vec_reserve(arena, aliases, aliases->len + 1);
        memmove(&aliases->items[at + 1], &aliases->items[at],
                (aliases->len++ - at) * sizeof(Alias));
    }
    aliases->items[at] = *alias;
}

Aliases aliases_copy(Arena *arena, const Aliases *aliases)
{
    Aliases copy = {0};
    vec_reserve(arena, &copy, aliases->len);
    VEC_FOR_EACH(alias, aliases) {
        Alias own = *alias;
        own.name = arena_copy_str(arena, alias->name);
        own.filter = alias->filter ? json_copy(arena, alias->filter) : NULL;
        own.index_routing = arena_copy_str(arena, alias->index_routing);
        own.search_routing = arena_copy_str(arena, alias->search_routing);
        vec_push(arena, &copy, own);
    }
    return copy;
}

bool alias_route(const Alias *alias, Str *routing, Error *err)
{
    if (!alias || alias->index_routing.len == 0)
        return true;
    if (routing->len && !str_equals(*routing, alias->index_routing))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Alias [%.*s] has index routing associated with it [%.*s], and was "
                         "provided with routing value [%.*s], rejecting operation",
                         STR_ARG(alias->name), STR_ARG(alias->index_routing), STR_ARG(*routing));
    *routing = alias->index_routing;
    return true;
}
