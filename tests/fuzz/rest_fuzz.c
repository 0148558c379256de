/* Any request, as {"method", "path": [SEGMENT], "params": {}, "body"}. A body that is an array is
 * sent as lines. */
#include "http/url.h"
#include "shared/sample_node.h"

/* These could make the node call another host. */
static bool is_left_out(Str target)
{
    static const char *const parts[] = {"/_cluster/settings", "/_snapshot", "/_slm", "/_connector"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (str_starts_with(target, str_from(parts[i])))
            return true;
    return false;
}

static Str target_of(const Json *path, const Json *params, Arena *arena)
{
    Buf target = {0};
    JSON_FOR_EACH(segment, path) {
        if (!segment->text.len)
            continue;
        buf_append_char(&target, '/');
        url_append_escaped(&target, segment->text);
    }
    buf_append_str(&target, target.len ? STR("?") : STR("/?"));
    JSON_FOR_EACH(param, params) {
        url_append_escaped(&target, param->key);
        buf_append_char(&target, '=');
        url_append_escaped(&target, param->text);
        buf_append_char(&target, '&');
    }
    return buf_move_to_arena(&target, arena);
}

static Str body_of(const Json *body, Arena *arena)
{
    if (!body || body->type != JSON_ARRAY)
        return body ? body->text : STR_NONE;
    Buf lines = {0};
    JSON_FOR_EACH(line, body)
        buf_format(&lines, "%.*s\n", STR_ARG(line->text));
    return buf_move_to_arena(&lines, arena);
}

static void send_request(const Json *request, Arena *arena)
{
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "DELETE", NULL};
    const Json *name = json_get(request, "method"), *path = json_get(request, "path");
    const Json *params = json_get(request, "params");
    int method;
    if (!name || !path || !params || !json_read_choice(name, methods, &method, &(Error){0}))
        return;
    Str target = target_of(path, params, arena);
    if (is_left_out(target))
        return;
    int64_t revision = cluster_revision(sample_node()->cluster);
    if (!sample_node_call(methods[method], target, body_of(json_get(request, "body"), arena)) ||
        cluster_revision(sample_node()->cluster) != revision)
        sample_node_stop();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    send_request(json_parse(arena, (Str){(const char *)data, size}, &(Error){0}), arena);
    arena_free(arena);
    return 0;
}
