#include "cli/api.h"
#include "http/url.h"
#include <stdlib.h>
#include <unistd.h>

static Str option_or_variable(const Arguments *arguments, const char *option, const char *variable)
{
    const char *given = arguments_get(arguments, option);
    return str_from(given ? given : getenv(variable));
}

/* A command may make many clients, but asks once. */
static bool find_password(const Arguments *arguments, HttpLogin *login, Error *err)
{
    static const char key;
    Str *typed = arena_local(arguments->arena, &key, sizeof *typed);
    size_t colon = str_find(login->user, ':');
    if (colon != STR_NOT_FOUND) {
        login->password = str_skip(login->user, colon + 1);
        login->user.len = colon;
        return true;
    }
    login->password = str_from(getenv("TRAWL_PASSWORD"));
    if (!login->password.len && !typed->ptr && isatty(STDERR_FILENO)) {
        Str prompt = arena_format(arguments->arena, "Password of %.*s: ", STR_ARG(login->user));
        *typed = arena_copy_str(arguments->arena, str_from(getpass(prompt.ptr)));
    }
    if (!login->password.len)
        login->password = *typed;
    return login->password.len ||
           error_set(err, ERR_VALIDATION, "the user [%.*s] needs a password: set $TRAWL_PASSWORD",
                     STR_ARG(login->user));
}

static bool find_login(const Arguments *arguments, HttpLogin *login, Error *err)
{
    *login = (HttpLogin){
        .user = str_from(arguments_get(arguments, "user")),
        .api_key = str_from(arguments_get(arguments, "api-key")),
        .authority_path = option_or_variable(arguments, "ca-cert", "TRAWL_CA_CERT"),
    };
    if (!login->user.len && !login->api_key.len) {
        login->user = str_from(getenv("TRAWL_USER"));
        login->api_key = str_from(getenv("TRAWL_API_KEY"));
    }
    login->api_key = str_trim(login->api_key);
    return !login->user.len || login->api_key.len || find_password(arguments, login, err);
}

HttpClient *api_client_create(const Arguments *arguments, Error *err)
{
    Str url = option_or_variable(arguments, "url", "TRAWL_URL");
    HttpClient *client = http_client_create(url.len ? url.ptr : "http://127.0.0.1:9200", err);
    HttpLogin login;
    if (client && find_login(arguments, &login, err) && http_client_set_login(client, &login, err))
        return client;
    http_client_free(client);
    return NULL;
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
        error_set(err, ERR_IO, "%.*s%s", STR_ARG(text),
                  reply.status == 401 ? "; see --user and --api-key" : "");
    else
        error_set(err, ERR_IO, "unexpected reply from the server, with status %d", reply.status);
    return NULL;
}
