/* `GET /_cat`, which lists the tables. */
#include "rest/router.h"
#include <stdlib.h>

static bool cat_help(RestCall *call, Error *err UNUSED)
{
    StrList paths = router_paths(router_of_server(call->arena), STR("/_cat/"), call->arena);
    qsort(paths.items, paths.len, sizeof *paths.items, str_compare_indirect);
    call->plain_text = true;
    buf_append_str(&call->out.buf, STR("=^.^=\n"));
    VEC_FOR_EACH(path, &paths)
        buf_format(&call->out.buf, "%.*s\n", STR_ARG(*path));
    return true;
}

ROUTE_LIST(cat_help_routes, {HTTP_GET, "/_cat", cat_help, BODY_NONE, "", NEED_LOGIN});
