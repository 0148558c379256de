#include "node/by_query/remote/origin.h"
#include "base/units.h"
#include "base/vec.h"
#include <arpa/inet.h>
#include <glib.h>

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_"

enum { DEFAULT_TIMEOUT_MILLIS = 30000, MAX_URL_BYTES = 2048, MAX_HEADERS = 100 };

const Setting setting_reindex_whitelist = {.name = "reindex.remote.whitelist",
                                           .type = SETTING_LIST};
const Setting setting_reindex_authorities = {.name = "reindex.ssl.certificate_authorities"};

static bool consists_of(Str text, const char *characters)
{
    for (size_t i = 0; i < text.len; i++)
        if (!text.ptr[i] || !strchr(characters, text.ptr[i]))
            return false;
    return true;
}

static Str in_lower_case(Str text, Arena *arena)
{
    Str copy = arena_copy_str(arena, text);
    for (size_t i = 0; i < copy.len; i++)
        ((char *)copy.ptr)[i] = g_ascii_tolower(copy.ptr[i]);
    return copy;
}

static bool is_host(Str host)
{
    if (host.len > 2 && host.ptr[0] == '[' && host.ptr[host.len - 1] == ']')
        return consists_of(str_slice(host, 1, host.len - 1), DIGITS "abcdef:.");
    return host.len && consists_of(host, WORD_CHARACTERS);
}

static bool read_authority(Str authority, Arena *arena, RemoteOrigin *origin)
{
    size_t colon = str_find_last(authority, ':');
    if (colon == STR_NOT_FOUND)
        return false;
    Str digits = str_skip(authority, colon + 1);
    int64_t port;
    if (!consists_of(digits, DIGITS) || !str_to_int64(digits, &port) || port < 1 ||
        port > UINT16_MAX)
        return false;
    origin->port = (int)port;
    origin->host = in_lower_case(str_slice(authority, 0, colon), arena);
    return is_host(origin->host);
}

bool remote_origin_parse_url(Str text, Arena *arena, RemoteOrigin *origin, Error *err)
{
    Str scheme = str_starts_with(text, STR("https://")) ? STR("https://") : STR("http://");
    Str rest = str_starts_with(text, scheme) ? str_skip(text, scheme.len) : STR("");
    size_t slash = MIN(str_find(rest, '/'), rest.len);
    Str path = str_skip(rest, slash);
    if (text.len > MAX_URL_BYTES || !read_authority(str_slice(rest, 0, slash), arena, origin) ||
        !consists_of(path, WORD_CHARACTERS "/~"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[host] must be of the form [scheme]://[host]:[port](/[pathPrefix])?, "
                         "with http or https and without a login");
    origin->url = arena_format(arena, "%s%s:%d%.*s", scheme.ptr, origin->host.ptr, origin->port,
                               STR_ARG(path));
    return true;
}

/* `10.0.0.*` stands for addresses, and must not let in the name `10.0.0.example.com`. */
static bool is_of_addresses(Str pattern)
{
    Str host = str_slice(pattern, 0, MIN(str_find(pattern, ':'), pattern.len));
    return consists_of(host, DIGITS ".*") && !consists_of(host, ".*");
}

bool remote_origin_is_listed(const RemoteOrigin *origin, StrList patterns, Arena *arena)
{
    struct in_addr address;
    bool is_address = inet_pton(AF_INET, origin->host.ptr, &address) == 1;
    Str authority = arena_format(arena, "%s:%d", origin->host.ptr, origin->port);
    VEC_FOR_EACH(pattern, &patterns)
        if ((is_address || !is_of_addresses(*pattern)) &&
            str_matches_glob(authority, in_lower_case(*pattern, arena)))
            return true;
    return false;
}

static bool read_text(const Json *member, Str *text, Error *err)
{
    *text = member->text;
    return member->type == JSON_STRING ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] in [remote] must be a string",
                     STR_ARG(member->key));
}

static bool read_timeout(const Json *member, const char *name, int64_t *millis, Error *err)
{
    if (units_parse_millis(member->text, name, millis, err) && *millis > 0)
        return true;
    return error_set(err, ERR_NUMBER_FORMAT, "[%s] must be a time above zero, such as 30s", name);
}

static bool read_headers(const Json *member, RemoteOrigin *origin, Error *err)
{
    if (member->type != JSON_OBJECT || member->len > MAX_HEADERS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[headers] in [remote] must be an object of at most [%d] strings",
                         MAX_HEADERS);
    Str unused;
    JSON_FOR_EACH(header, member)
        if (!read_text(header, &unused, err))
            return false;
    origin->headers = member;
    return true;
}

static bool read_member(const Json *member, Arena *arena, RemoteOrigin *origin, Buf *unknown,
                        Error *err)
{
    Str url;
    if (json_key_is(member, "host"))
        return read_text(member, &url, err) && remote_origin_parse_url(url, arena, origin, err);
    if (json_key_is(member, "username"))
        return read_text(member, &origin->login.user, err);
    if (json_key_is(member, "password"))
        return read_text(member, &origin->login.password, err);
    if (json_key_is(member, "api_key"))
        return read_text(member, &origin->login.api_key, err);
    if (json_key_is(member, "headers"))
        return read_headers(member, origin, err);
    if (json_key_is(member, "socket_timeout"))
        return read_timeout(member, "socket_timeout", &origin->silence_millis, err);
    if (json_key_is(member, "connect_timeout"))
        return read_timeout(member, "connect_timeout", &origin->connect_millis, err);
    buf_format(unknown, "%s%.*s", unknown->len ? "," : "", STR_ARG(member->key));
    return true;
}

bool remote_origin_parse(const Json *json, Arena *arena, RemoteOrigin *origin, Error *err)
{
    *origin = (RemoteOrigin){.silence_millis = DEFAULT_TIMEOUT_MILLIS,
                             .connect_millis = DEFAULT_TIMEOUT_MILLIS};
    if (!json_get(json, "host"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[remote] must be an object with a [host]");
    Buf unknown = {0};
    bool ok = true;
    JSON_FOR_EACH(member, json)
        ok = ok && read_member(member, arena, origin, &unknown, err);
    if (ok && unknown.len)
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "Unsupported fields in [remote]: [%.*s]",
                       STR_ARG(buf_str(&unknown)));
    buf_free(&unknown);
    return ok && (!origin->login.user.len == !origin->login.password.ptr ||
                  error_set(err, ERR_ILLEGAL_ARGUMENT,
                            "[username] and [password] in [remote] go together"));
}

static void free_client(void *client)
{
    http_client_free(client);
}

HttpClient *remote_origin_connect(const RemoteOrigin *origin, const Settings *settings,
                                  Arena *arena, Error *err)
{
    if (!remote_origin_is_listed(origin, setting_list(&setting_reindex_whitelist, settings, arena),
                                 arena)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s:%d] not whitelisted in %s", origin->host.ptr,
                  origin->port, setting_reindex_whitelist.name);
        return NULL;
    }
    HttpClient *client = http_client_create(origin->url.ptr, err);
    if (!client)
        return NULL;
    arena_defer(arena, free_client, client);
    http_client_limit_connecting(client, origin->connect_millis);
    if (origin->headers)
        JSON_FOR_EACH(header, origin->headers)
            if (!http_client_add_header(client, header->key, header->text, err))
                return NULL;
    HttpLogin login = origin->login;
    login.authority_path = setting_str(&setting_reindex_authorities, settings);
    return http_client_set_login(client, &login, err) ? client : NULL;
}
