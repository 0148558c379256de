/* Showing and changing aliases. */
#include "node/admin/aliases.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/node.h"
#include "rest/indices/common.h"
#include "json/compose.h"
#include <stdlib.h>

enum { MAX_ACTIONS = 100000 };

static const char *const verb_names[] = {"add", "remove", "remove_index"};

static bool read_names(const Json *object, const char *one, const char *many, Arena *arena,
                       StrList *names, Error *err)
{
    const Json *single = json_get(object, one), *several = json_get(object, many);
    if (single && several)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Only one of [%s] and [%s] is supported", one,
                         many);
    return (!single && !several) || json_read_strings(single ? single : several, arena, names, err);
}

static bool check_action(const AliasAction *action, bool has_must_exist, Error *err)
{
    const Alias *options = &action->options;
    bool has_options = options->filter || options->index_routing.ptr ||
                       options->search_routing.ptr || options->is_write_index || options->is_hidden;
    const char *unsupported = NULL;
    if (has_must_exist && action->verb != ALIAS_REMOVE)
        unsupported = "[must_exist]";
    else if (action->verb == ALIAS_REMOVE_INDEX && (action->names.len || has_options))
        unsupported = "an alias";
    if (unsupported)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s is unsupported for [%s]", unsupported,
                         verb_names[action->verb]);
    if (action->indices.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "One of [index] or [indices] is required");
    return action->names.len || action->verb == ALIAS_REMOVE_INDEX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "One of [alias] or [aliases] is required");
}

/* Names in `object` replace those that `action` has. */
static bool read_action(const Json *object, Arena *arena, AliasAction *action, Error *err)
{
    static const char *const others[] = {"index",   "indices",    "alias",
                                         "aliases", "must_exist", NULL};
    const Json *must_exist = json_get(object, "must_exist");
    if (must_exist && must_exist->type == JSON_NULL)
        must_exist = NULL;
    return alias_read(object, others, &action->options, err) &&
           read_names(object, "index", "indices", arena, &action->indices, err) &&
           read_names(object, "alias", "aliases", arena, &action->names, err) &&
           (!must_exist || json_read_bool(must_exist, &action->must_exist, err)) &&
           check_action(action, must_exist != NULL, err);
}

static bool read_actions(const Json *list, Arena *arena, AliasActions *actions, Error *err)
{
    if (!json_key_is(list, "actions"))
        return error_set(err, ERR_CONTENT_PARSE, "[aliases] unknown field [%.*s]",
                         STR_ARG(list->key));
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    if (list->len > MAX_ACTIONS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "more than [%d] alias actions", MAX_ACTIONS);
    JSON_FOR_EACH(entry, list) {
        if (entry->type != JSON_OBJECT || entry->len != 1)
            return error_set(err, ERR_CONTENT_PARSE,
                             "an alias action must be one of [add, remove, remove_index]");
        AliasAction action = {0};
        while (!json_key_is(entry + 1, verb_names[action.verb]))
            if (action.verb++ == ALIAS_REMOVE_INDEX)
                return error_set(err, ERR_CONTENT_PARSE, "[alias_action] unknown field [%.*s]",
                                 STR_ARG(entry[1].key));
        if (!read_action(entry + 1, arena, &action, err))
            return false;
        vec_push(arena, actions, action);
    }
    return true;
}

static void write_result(const AliasAction *action, JsonWriter *out)
{
    json_begin_object(out);
    json_put_object(out, "action");
    json_put_text(out, "type", verb_names[action->verb]);
    json_put_array(out, "indices");
    VEC_FOR_EACH(holder, &action->resolved)
        json_string(out, holder->name);
    json_end_array(out);
    json_put_strings(out, "aliases", action->names);
    json_end_object(out);
    json_put_int(out, "status", action->found_nothing ? 404 : 200);
    if (action->found_nothing) {
        Error missing;
        error_aliases_missing(&missing, action->names);
        json_put_object(out, "error");
        json_error_members(out, &missing);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool perform(RestCall *call, AliasActions actions, Error *err)
{
    if (!node_update_aliases(call->node, &actions, call->arena, err))
        return false;
    bool errors = false;
    VEC_FOR_EACH(action, &actions)
        errors |= action->found_nothing;
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    json_put_bool(&call->out, "errors", errors);
    if (errors) {
        json_put_array(&call->out, "action_results");
        VEC_FOR_EACH(action, &actions)
            write_result(action, &call->out);
        json_end_array(&call->out);
    }
    json_end_object(&call->out);
    return true;
}

static bool update_aliases(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    AliasActions actions = {0};
    if (!body)
        return false;
    JSON_FOR_EACH(member, body)
        if (!read_actions(member, call->arena, &actions, err))
            return false;
    return perform(call, actions, err);
}

static bool put_alias(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    Str name = rest_param(call, "name");
    AliasAction action = {.indices = rest_param_list(call, "index"),
                          .names = {&name, name.len > 0}};
    return body && read_action(body, call->arena, &action, err) &&
           perform(call, (AliasActions){&action, 1, 1}, err);
}

static bool delete_alias(RestCall *call, Error *err)
{
    AliasAction action = {.verb = ALIAS_REMOVE,
                          .indices = rest_param_list(call, "index"),
                          .names = rest_param_list(call, "name")};
    return check_action(&action, false, err) && perform(call, (AliasActions){&action, 1, 1}, err);
}

/* The names that were asked for by their full name and not found, sorted. Up to the first wildcard,
 * a leading `-` is part of a name. */
static void put_missing(RestCall *call, StrList names, const StrMap *found)
{
    VEC(Str) missing = {0};
    bool after_wildcard = false;
    VEC_FOR_EACH(name, &names) {
        bool excludes = str_starts_with(*name, STR("-"));
        after_wildcard |= expression_is_wildcard(*name);
        if (!expression_is_wildcard(*name) && !str_map_get(found, *name) &&
            (excludes ? !after_wildcard : names_select(names, *name)))
            vec_push(call->arena, &missing, *name);
    }
    if (missing.len == 0)
        return;
    qsort(missing.items, missing.len, sizeof(Str), str_compare_indirect);
    Buf text = {0};
    VEC_FOR_EACH(name, &missing)
        buf_format(&text, "%s%.*s",
                   text.len          ? ","
                   : missing.len > 1 ? "aliases ["
                                     : "alias [",
                   STR_ARG(*name));
    buf_append_str(&text, STR("] missing"));
    json_put_string(&call->out, "error", buf_move_to_arena(&text, call->arena));
    json_put_int(&call->out, "status", call->status = 404);
}

static void put_holder(RestCall *call, const AliasHolder *holder, StrList names, StrMap *found)
{
    JsonWriter *out = &call->out;
    JsonMark start = json_mark(out);
    bool any = names.len == 0;
    json_key_str(out, holder->name);
    json_begin_object(out);
    json_put_object(out, "aliases");
    VEC_FOR_EACH(alias, holder->aliases) {
        if (!names_select(names, alias->name))
            continue;
        alias_write(alias, out);
        str_map_put(call->arena, found, alias->name, alias);
        any = true;
    }
    json_end_object(out);
    json_end_object(out);
    if (!any)
        json_rewind(out, start);
}

static bool get_aliases(RestCall *call, Error *err)
{
    IndicesOptions options = INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA);
    options.expand_hidden = true;
    AliasHolders holders;
    StrList names = rest_param_list(call, "name");
    VEC_FOR_EACH(name, &names)
        if (!name_expand_dates(name, clock_epoch_millis(), call->arena, err))
            return false;
    if (!rest_alias_holders(call, options, &holders, err))
        return false;
    StrMap found = {0};
    json_begin_object(&call->out);
    VEC_FOR_EACH(holder, &holders)
        put_holder(call, holder, names, &found);
    put_missing(call, names, &found);
    json_end_object(&call->out);
    if (call->request->method == HTTP_HEAD && found.len == 0)
        call->status = 404;
    return true;
}

#define GET_PARAMS "local master_timeout " REST_INDICES_PARAMS
#define PUT_ALIAS(pattern)                                                            \
    {                                                                                 \
        HTTP_PUT | HTTP_POST, pattern, put_alias, BODY_OPTIONAL, REST_TIMEOUT_PARAMS, \
            NEED_MANAGE_INDEX                                                         \
    }

ROUTE_LIST(alias_routes,
           {HTTP_POST, "/_aliases", update_aliases, BODY_REQUIRED, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_GET, "/_alias", get_aliases, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET, "/_aliases", get_aliases, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET | HTTP_HEAD, "/_alias/{name}", get_aliases, BODY_NONE, GET_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_GET | HTTP_HEAD, "/{index}/_alias", get_aliases, BODY_NONE, GET_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_GET | HTTP_HEAD, "/{index}/_alias/{name}", get_aliases, BODY_NONE, GET_PARAMS,
            NEED_VIEW_METADATA},
           PUT_ALIAS("/{index}/_alias/{name}"), PUT_ALIAS("/{index}/_aliases/{name}"),
           PUT_ALIAS("/_alias/{name}"), PUT_ALIAS("/_aliases/{name}"), PUT_ALIAS("/{index}/_alias"),
           PUT_ALIAS("/{index}/_aliases"), PUT_ALIAS("/_alias"),
           {HTTP_DELETE, "/{index}/_alias/{name}", delete_alias, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_DELETE, "/{index}/_aliases/{name}", delete_alias, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_INDEX});
