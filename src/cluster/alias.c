#include "cluster/alias.h"
#include "cluster/names.h"
#include "mapping/series.h"
#include "query/query.h"
#include "json/compose.h"
#include <stdlib.h>

bool tristate_read(const Json *value, Tristate *state, Error *err)
{
    bool set;
    if (!json_read_bool(value, &set, err))
        return false;
    *state = set ? TRISTATE_TRUE : TRISTATE_FALSE;
    return true;
}

void tristate_write(JsonWriter *out, const char *key, Tristate state)
{
    if (state != TRISTATE_UNSET)
        json_put_bool(out, key, state == TRISTATE_TRUE);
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
    if (json_is_container(member))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] of an alias: Unexpected token [%s]",
                         STR_ARG(member->key), json_token_name(member));
    if (json_key_is(member, "routing"))
        return json_read_string(member, routing, err);
    if (json_key_is(member, "index_routing"))
        return json_read_string(member, &alias->index_routing, err);
    if (json_key_is(member, "search_routing"))
        return json_read_string(member, &alias->search_routing, err);
    if (json_key_is(member, "is_write_index"))
        return tristate_read(member, &alias->is_write_index, err);
    if (json_key_is(member, "is_hidden"))
        return tristate_read(member, &alias->is_hidden, err);
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unsupported field [%.*s] in an alias",
                     STR_ARG(member->key));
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

/* Stricter than an alias action, which takes "true" for true. */
static bool check_types(const Json *object, Error *err)
{
    JSON_FOR_EACH(option, object) {
        bool is_flag = str_starts_with(option->key, STR("is_"));
        if (option->type == (is_flag ? JSON_STRING : JSON_BOOL))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Unsupported %s type value [%.*s] for field [%.*s] in alias [%.*s]",
                             is_flag ? "String" : "boolean", STR_ARG(option->text),
                             STR_ARG(option->key), STR_ARG(object->key));
    }
    return true;
}

bool aliases_read(const Json *object, Arena *arena, Aliases *aliases, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    Aliases given = {0};
    JSON_FOR_EACH(member, object) {
        Alias alias = {.name = member->key};
        if (!alias_read(member, NULL, &alias, err) || !check_types(member, err))
            return false;
        vec_push(arena, &given, alias);
    }
    aliases_merge(arena, aliases, &given);
    return true;
}

bool alias_check(const Alias *alias, Arena *arena, Error *err)
{
    if (!alias_name_check(alias->name, err))
        return false;
    Arena *scratch = arena_create_child(arena);
    bool ok = !alias->filter || query_parse(scratch, alias->filter, err) ||
              error_wrap(err, ERR_ILLEGAL_ARGUMENT, "failed to parse filter for alias [%.*s]",
                         STR_ARG(alias->name));
    arena_free(scratch);
    return ok;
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
    tristate_write(out, "is_write_index", alias->is_write_index);
    tristate_write(out, "is_hidden", alias->is_hidden);
    json_end_object(out);
}

void aliases_write(const Aliases *aliases, JsonWriter *out)
{
    json_begin_object(out);
    VEC_FOR_EACH(alias, aliases)
        alias_write(alias, out);
    json_end_object(out);
}

const Alias *aliases_find(const Aliases *aliases, Str name)
{
    size_t at = str_lower_bound(aliases->items, aliases->len, sizeof(Alias), name);
    return at < aliases->len && str_equals(aliases->items[at].name, name) ? &aliases->items[at]
                                                                          : NULL;
}

void aliases_to_map(Arena *arena, const Aliases *aliases, StrMap *map)
{
    VEC_FOR_EACH(alias, aliases)
        str_map_put(arena, map, alias->name, alias);
}

Aliases aliases_from_map(Arena *arena, const StrMap *map)
{
    Aliases aliases = {0};
    VEC_FOR_EACH(entry, map)
        if (entry->value)
            vec_push(arena, &aliases, *(const Alias *)entry->value);
    if (aliases.len)
        qsort(aliases.items, aliases.len, sizeof(Alias), str_compare_indirect);
    return aliases;
}

void aliases_merge(Arena *arena, Aliases *aliases, const Aliases *more)
{
    StrMap map = {0};
    aliases_to_map(arena, aliases, &map);
    aliases_to_map(arena, more, &map);
    *aliases = aliases_from_map(arena, &map);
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

bool alias_check_index(const Alias *alias, const Mapping *mapping, Error *err)
{
    return alias->index_routing.len + alias->search_routing.len == 0 ||
           series_forbid_fixed_routing(mapping, err);
}
