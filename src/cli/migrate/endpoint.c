#include "cli/migrate/endpoint.h"
#include "cli/api.h"
#include "http/reply.h"

enum { PATIENCE_MILLIS = 600000 };

static const LoginNames source_login = {
    "source-user",           "source-api-key",       "source-ca-cert",      "TRAWL_SOURCE_USER",
    "TRAWL_SOURCE_PASSWORD", "TRAWL_SOURCE_API_KEY", "TRAWL_SOURCE_CA_CERT"};

static void free_client(void *client)
{
    http_client_free(client);
}

Endpoint *endpoint_open(const Arguments *arguments, Side side, Error *err)
{
    HttpClient *client =
        side == SIDE_TARGET
            ? api_client_create(arguments, err)
            : api_client_create_for(arguments, arguments->operands.items[0], &source_login, err);
    if (!client)
        return NULL;
    arena_defer(arguments->arena, free_client, client);
    return arena_copy(arguments->arena, &(Endpoint){.client = client, .side = side},
                      sizeof(Endpoint));
}

const Json *endpoint_ask(Endpoint *endpoint, const char *method, Str target, Str body, Arena *arena,
                         Error *err)
{
    HttpCall call = {.method = method,
                     .target = target,
                     .content_type = body.len ? "application/json" : NULL,
                     .body = body,
                     .timeout_millis = PATIENCE_MILLIS};
    HttpReply reply = {0};
    bool arrived = http_client_call(endpoint->client, &call, &reply, err);
    endpoint->status = reply.status;
    if (!arrived)
        return NULL;
    char *kept = arena_alloc(arena, reply.body.len + JSON_PADDING);
    reply.body.ptr = memcpy(kept, reply.body.ptr, reply.body.len);
    return reply_read(arena, reply, err);
}

bool endpoint_blame(const Endpoint *endpoint, Str doing, Error *err)
{
    bool is_source = endpoint->side == SIDE_SOURCE;
    const char *hint = endpoint->status != error_kind_status(ERR_UNAUTHORIZED) ? ""
                       : is_source ? "; see --source-user and --source-api-key"
                                   : "; see --user and --api-key";
    Error cause = *err;
    return error_set(err, ERR_IO, "the %s, at %.*s: %s%s", is_source ? "source" : "target",
                     STR_ARG(doing), cause.reason, hint);
}

const Json *endpoint_call(Endpoint *endpoint, const char *method, Str target, Str body,
                          Arena *arena, Error *err)
{
    const Json *reply = endpoint_ask(endpoint, method, target, body, arena, err);
    if (!reply)
        endpoint_blame(endpoint, arena_format(arena, "%s %.*s", method, STR_ARG(target)), err);
    return reply;
}

bool endpoint_find(Endpoint *endpoint, Str target, Arena *arena, const Json **found, Error *err)
{
    *found = endpoint_call(endpoint, "GET", target, STR_NONE, arena, err);
    return *found || endpoint->status == error_kind_status(ERR_NOT_FOUND);
}

bool endpoint_lacks_api(const Endpoint *endpoint)
{
    return endpoint->status == 400 || endpoint->status == 404 || endpoint->status == 405 ||
           endpoint->status == 410;
}
