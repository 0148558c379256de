/* Finds the route of a request. Constant once built. */
#pragma once
#include "rest/call.h"

/* The query parameters that every route takes. */
#define ROUTE_COMMON_PARAMS "pretty human error_trace filter_path format"

typedef struct Router Router;

const Router *router_create(Arena *arena, const RouteList *const *lists, size_t count);
/* Fills in the call's path parameters. Without a route, `allowed` has the methods that the path
 * does take. */
const Route *router_find(const Router *router, RestCall *call, unsigned *allowed);

typedef VEC(const Route *) Routes;

Routes router_routes(const Router *router, Arena *arena);
/* Such as `GET,POST`. */
Str route_methods_text(unsigned methods, Arena *arena);
/* The patterns that begin with `prefix`. */
StrList router_paths(const Router *router, Str prefix, Arena *arena);

/* Every route of the server. */
const Router *router_of_server(Arena *arena);
