/* The later pages of a scroll, and closing one. */
#include "node/search/paging/scroll.h"
#include "base/units.h"
#include "node/search/federation/pins.h"
#include "rest/search/common.h"
#include "rest/tasks/common.h"

static bool unknown_member(const Json *member, Error *err)
{
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "Unknown parameter [%.*s] in request body or parameter is of the wrong type[%s] ",
        STR_ARG(member->key), json_token_name(member));
}

static bool next_page(RestCall *call, Error *err)
{
    rest_list_call(call, CALL_SCROLL);
    const Json *body = rest_body(call, err);
    Str id = rest_param(call, "scroll_id");
    int64_t keep_alive = -1;
    ResponseStyle style;
    if (!body || !rest_param_millis(call, "scroll", &keep_alive, err) ||
        !search_style_read(call, &style, err))
        return false;
    JSON_FOR_EACH(member, body) {
        if (member->type != JSON_STRING ||
            !(json_key_is(member, "scroll_id") || json_key_is(member, "scroll")))
            return unknown_member(member, err);
        if (json_key_is(member, "scroll_id"))
            id = member->text;
        else if (!units_parse_millis(member->text, "scroll", &keep_alive, err))
            return false;
    }
    if (id.len == 0)
        return error_invalid_request(err, "scrollId is missing");
    SearchOutcome page;
    return scroll_continue(call->node, id, keep_alive, style.total_as_int, &call->task, call->arena,
                           &page, err) &&
           search_reply(call, &page, style, false, err);
}

static bool clear(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    StrList ids = rest_param_list(call, "scroll_id");
    JSON_FOR_EACH(member, body) {
        if (!(json_key_is(member, "scroll_id") ? json_read_strings(member, call->arena, &ids, err)
                                               : unknown_member(member, err)))
            return false;
    }
    if (ids.len == 0)
        return error_invalid_request(err, "no scroll ids specified");
    Freed freed = {0};
    VEC_FOR_EACH(id, &ids) {
        if (!pins_close_across(call->node, PIN_SCROLL, *id, &freed, err))
            return false;
    }
    return search_reply_freed(call, freed, freed.shards || str_is(ids.items[0], "_all"));
}

#define PAGE_PARAMS "scroll scroll_id rest_total_hits_as_int"

ROUTE_LIST(scroll_routes,
           {HTTP_GET | HTTP_POST, "/_search/scroll", next_page, BODY_OPTIONAL, PAGE_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/_search/scroll/{scroll_id}", next_page, BODY_OPTIONAL,
            PAGE_PARAMS, NEED_READ},
           {HTTP_DELETE, "/_search/scroll", clear, BODY_OPTIONAL, "scroll_id", NEED_READ},
           {HTTP_DELETE, "/_search/scroll/{scroll_id}", clear, BODY_OPTIONAL, "", NEED_READ});
