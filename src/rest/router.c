#include "rest/router.h"
#include "base/vec.h"

enum { MAX_SEGMENTS = 6 };

typedef struct Pattern {
    const Route *route;
    StrList segments;
    unsigned literals; /* A bit for each literal segment, the first one highest. */
} Pattern;

struct Router {
    VEC(Pattern) by_length[MAX_SEGMENTS + 1];
};

static bool is_parameter(Str segment)
{
    return segment.ptr[0] == '{';
}

const Router *router_create(Arena *arena, const RouteList *const *lists, size_t count)
{
    Router *router = arena_new(arena, Router);
    for (size_t i = 0; i < count; i++) {
        VEC_FOR_EACH(route, lists[i]) {
            Pattern pattern = {route, arena_split(arena, str_from(route->pattern), '/'), 0};
            VEC_FOR_EACH(segment, &pattern.segments)
                pattern.literals = pattern.literals << 1 | !is_parameter(*segment);
            vec_push(arena, &router->by_length[pattern.segments.len], pattern);
        }
    }
    return router;
}

Str route_methods_text(unsigned methods, Arena *arena)
{
    static const char *const names[] = {"GET", "HEAD", "POST", "PUT", "DELETE"};
    Str list = STR("");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (methods >> i & 1)
            list = arena_format(arena, "%s%s%s", list.ptr, list.len ? "," : "", names[i]);
    return list;
}

Routes router_routes(const Router *router, Arena *arena)
{
    Routes routes = {0};
    for (size_t length = 0; length <= MAX_SEGMENTS; length++)
        VEC_FOR_EACH(pattern, &router->by_length[length])
            vec_push(arena, &routes, pattern->route);
    return routes;
}

StrList router_paths(const Router *router, Str prefix, Arena *arena)
{
    VEC(Str) paths = {0};
    Routes routes = router_routes(router, arena);
    VEC_FOR_EACH(route, &routes)
        if (str_starts_with(str_from((*route)->pattern), prefix))
            vec_push(arena, &paths, str_from((*route)->pattern));
    return (StrList){paths.items, paths.len};
}

/* No index name opens with an underscore, so such a path is an API that Trawl lacks. A write is let
 * through, to be told what is wrong with the name. */
static bool names_an_api(Str segment, HttpMethod method)
{
    return segment.ptr[0] == '_' && !str_starts_with(segment, STR("_all")) && method != HTTP_PUT;
}

static bool matches(const Pattern *pattern, const HttpRequest *request)
{
    const Str *given = request->segments.items;
    for (size_t i = pattern->segments.len; i-- > 0;) {
        Str wanted = pattern->segments.items[i];
        if (is_parameter(wanted) ? i == 0 && names_an_api(given[i], request->method)
                                 : !str_equals(wanted, given[i]))
            return false;
    }
    return true;
}

const Route *router_find(const Router *router, RestCall *call, unsigned *allowed)
{
    const HttpRequest *request = call->request;
    *allowed = 0;
    if (request->segments.len > MAX_SEGMENTS)
        return NULL;
    const Pattern *best = NULL;
    VEC_FOR_EACH(pattern, &router->by_length[request->segments.len]) {
        if (!matches(pattern, request))
            continue;
        *allowed |= pattern->route->methods;
        if (pattern->route->methods & request->method &&
            (!best || pattern->literals > best->literals))
            best = pattern;
    }
    if (!best)
        return NULL;
    for (size_t i = 0; i < best->segments.len; i++) {
        Str segment = best->segments.items[i];
        if (is_parameter(segment))
            call->path_params[call->path_param_count++] =
                (HttpParam){str_slice(segment, 1, segment.len - 1), request->segments.items[i]};
    }
    return best->route;
}
