/* The route table for any user, from which the console completes requests. */
#include "rest/router.h"

static void put_words(RestCall *call, const char *key, Str words, char separator)
{
    StrList list = arena_split(call->arena, words, separator);
    json_put_array(&call->out, key);
    VEC_FOR_EACH(word, &list)
        json_string(&call->out, *word);
    json_end_array(&call->out);
}

static bool list_routes(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    Routes routes = router_routes(router_of_server(call->arena), call->arena);
    json_begin_object(out);
    put_words(call, "common_params", STR(ROUTE_COMMON_PARAMS), ' ');
    json_put_array(out, "routes");
    VEC_FOR_EACH(route, &routes) {
        json_begin_object(out);
        put_words(call, "methods", route_methods_text((*route)->methods, call->arena), ',');
        json_put_text(out, "path", (*route)->pattern);
        put_words(call, "params", str_from((*route)->params), ' ');
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

ROUTE_LIST(route_listing_routes, {HTTP_GET, "/_routes", list_routes, BODY_NONE, "", NEED_LOGIN});
