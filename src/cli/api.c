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
static bool find_password(const Arguments *arguments, const LoginNames *names, HttpLogin *login,
                          Error *err)
{
    Str *typed = arena_local(arguments->arena, names, sizeof *typed);
    size_t colon = str_find(login->user, ':');
    if (colon != STR_NOT_FOUND) {
        login->password = str_skip(login->user, colon + 1);
        login->user.len = colon;
        return true;
    }
    login->password = str_from(getenv(names->password_variable));
    if (!login->password.len && !typed->ptr && isatty(STDERR_FILENO)) {
        Str prompt = arena_format(arguments->arena, "Password of %.*s: ", STR_ARG(login->user));
        *typed = arena_copy_str(arguments->arena, str_from(getpass(prompt.ptr)));
    }
    if (!login->password.len)
        login->password = *typed;
    return login->password.len ||
           error_set(err, ERR_VALIDATION, "the user [%.*s] needs a password: set $%s",
                     STR_ARG(login->user), names->password_variable);
}

static bool find_login(const Arguments *arguments, const LoginNames *names, HttpLogin *login,
                       Error *err)
{
    *login = (HttpLogin){
        .user = str_from(arguments_get(arguments, names->user)),
        .api_key = str_from(arguments_get(arguments, names->api_key)),
        .authority_path =
            option_or_variable(arguments, names->authority, names->authority_variable),
    };
    if (!login->user.len && !login->api_key.len) {
        login->user = str_from(getenv(names->user_variable));
        login->api_key = str_from(getenv(names->api_key_variable));
    }
    login->api_key = str_trim(login->api_key);
    return !login->user.len || login->api_key.len || find_password(arguments, names, login, err);
}

HttpClient *api_client_create_for(const Arguments *arguments, const char *url,
                                  const LoginNames *names, Error *err)
{
    HttpClient *client = http_client_create(url, err);
    HttpLogin login;
    if (client && find_login(arguments, names, &login, err) &&
        http_client_set_login(client, &login, err))
        return client;
    http_client_free(client);
    return NULL;
}

HttpClient *api_client_create(const Arguments *arguments, Error *err)
{
    static const LoginNames names = {"user",         "api-key",        "ca-cert",
                                     "TRAWL_USER",   "TRAWL_PASSWORD", "TRAWL_API_KEY",
                                     "TRAWL_CA_CERT"};
    Str url = option_or_variable(arguments, "url", "TRAWL_URL");
    return api_client_create_for(arguments, url.len ? url.ptr : "http://127.0.0.1:9200", &names,
                                 err);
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

const Json *api_read_reply(Arena *arena, HttpReply reply, Error *err)
{
    const Json *json = reply_read(arena, reply, err);
    if (!json && reply.status == error_kind_status(ERR_UNAUTHORIZED)) {
        Error cause = *err;
        error_set(err, cause.kind, "%s; see --user and --api-key", cause.reason);
    }
    return json;
}
