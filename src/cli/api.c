#include "cli/api.h"
#include "http/url.h"
#include <stdlib.h>

HttpClient *api_client_create(const Arguments *arguments, Error *err)
{
    const char *url = arguments_get(arguments, "url");
    if (!url)
        url = getenv("TRAWL_URL");
    return http_client_create(url && *url ? url : "http://127.0.0.1:9200", err);
}

Str api_target(Arena *arena, const char *index, const char *endpoint)
{
    Buf target = {0};
    buf_append_char(&target, '/');
    url_append_escaped(&target, str_from(index));
    buf_format(&target, "/%s", endpoint);
    return buf_move_to_arena(&target, arena);
}

void api_put_query(const Arguments *arguments, JsonWriter *out)
{
    if (arguments->operands.len < 2)
        return;
    json_put_object(out, "query");
    json_put_object(out, "query_string");
    json_put_text(out, "query", arguments->operands.items[1]);
    json_end_object(out);
    json_end_object(out);
}

/* A reason often quotes its cause, less the `[line:column]` that opens it. */
static bool already_says(Str text, Str cause)
{
    if (str_starts_with(cause, STR("[")))
        cause = str_skip(cause, str_find(cause, ']') + 1);
    return cause.len && str_ends_with(text, cause);
}

Str api_error_text(Arena *arena, const Json *error)
{
    const Json *shards = json_get(error, "failed_shards");
    if (shards && shards->len && json_get(shards + 1, "reason"))
        error = json_get(shards + 1, "reason");
    Buf text = {0};
    for (; error; error = json_get(error, "caused_by")) {
        const Json *reason = error->type == JSON_STRING ? error : json_get(error, "reason");
        if (reason && reason->type == JSON_STRING && !already_says(buf_str(&text), reason->text))
            buf_format(&text, "%s%.*s", text.len ? ": " : "", STR_ARG(reason->text));
    }
    return buf_move_to_arena(&text, arena);
}

const Json *api_read_reply(Arena *arena, HttpReply reply, Error *err)
{
    const Json *json = json_parse_padded(arena, reply.body, err);
    if (json && reply.status / 100 == 2)
        return json;
    Str text = api_error_text(arena, json_get(json, "error"));
    if (text.len)
        error_set(err, ERR_IO, "%.*s", STR_ARG(text));
    else
        error_set(err, ERR_IO, "unexpected reply from the server, with status %d", reply.status);
    return NULL;
}
