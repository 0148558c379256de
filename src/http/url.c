#include "http/url.h"
#include <arpa/inet.h>
#include <glib.h>

static size_t count_byte(Str text, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == byte;
    return count;
}

static bool unescape(Arena *arena, Str raw, bool plus_is_space, Str *decoded, Error *err)
{
    char *out = arena_alloc_raw(arena, raw.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < raw.len; at++) {
        char c = raw.ptr[at];
        if (c == '%') {
            if (at + 2 >= raw.len || !g_ascii_isxdigit(raw.ptr[at + 1]) ||
                !g_ascii_isxdigit(raw.ptr[at + 2]))
                return error_set(err, ERR_ILLEGAL_ARGUMENT,
                                 "invalid escape sequence in the URL: [%.*s]", STR_ARG(raw));
            c = (char)(g_ascii_xdigit_value(raw.ptr[at + 1]) * 16 +
                       g_ascii_xdigit_value(raw.ptr[at + 2]));
            at += 2;
        } else if (c == '+' && plus_is_space) {
            c = ' ';
        }
        out[len++] = c;
    }
    out[len] = '\0';
    *decoded = (Str){out, len};
    return true;
}

static bool decode(Arena *arena, Str raw, bool plus_is_space, Str *decoded, Error *err)
{
    return unescape(arena, raw, plus_is_space, decoded, err) &&
           (str_is_utf8(*decoded) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "the URL is not UTF-8: [%.*s]", STR_ARG(raw)));
}

bool url_unescape_text(Arena *arena, Str raw, bool plus_is_space, Str *text, Error *err)
{
    if (!unescape(arena, raw, plus_is_space, text, err))
        return false;
    if (str_is_utf8(*text))
        return true;
    Buf mended = {0};
    for (Str rest = *text; rest.len;) {
        size_t len = str_utf8_char_len(rest);
        buf_append_str(&mended, len ? str_slice(rest, 0, len) : STR("\xEF\xBF\xBD"));
        rest = str_skip(rest, MAX(len, 1));
    }
    *text = buf_move_to_arena(&mended, arena);
    return true;
}

bool url_decode_parameter(Arena *arena, Str raw, Str *decoded, Error *err)
{
    return decode(arena, raw, true, decoded, err);
}

static bool parse_path(Arena *arena, Str path, StrList *segments, Error *err)
{
    if (!str_starts_with(path, STR("/")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the path [%.*s] must start with a slash",
                         STR_ARG(path));
    segments->items = arena_alloc_raw(arena, count_byte(path, '/') * sizeof(Str));
    for (Str piece; str_split_next(&path, '/', &piece);) {
        if (piece.len == 0)
            continue;
        if (!decode(arena, piece, false, &segments->items[segments->len], err))
            return false;
        segments->len++;
    }
    return true;
}

static bool parse_query(Arena *arena, Str query, HttpRequest *request, Error *err)
{
    HttpParam *params = arena_alloc_raw(arena, (count_byte(query, '&') + 1) * sizeof(HttpParam));
    request->params.items = params;
    for (Str value, name; str_split_next(&query, '&', &value);) {
        if (!str_split_next(&value, '=', &name))
            continue;
        HttpParam *param = &params[request->params.len];
        if (!decode(arena, name, true, &param->name, err) ||
            !decode(arena, value, true, &param->value, err))
            return false;
        request->params.len++;
    }
    return true;
}

bool url_parse_target(Arena *arena, Str target, HttpRequest *request, Error *err)
{
    Str query = arena_copy_str(arena, target);
    str_split_next(&query, '?', &request->path);
    return parse_query(arena, query, request, err) &&
           parse_path(arena, request->path, &request->segments, err);
}

void url_append_escaped(Buf *url, Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (g_ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '~')
            buf_append_char(url, c);
        else
            buf_format(url, "%%%02X", (uint8_t)c);
    }
}

Str url_path(Arena *arena, const char *before, Str name, const char *after)
{
    Buf path = {0};
    buf_append_str(&path, str_from(before));
    url_append_escaped(&path, name);
    buf_append_str(&path, str_from(after));
    return buf_move_to_arena(&path, arena);
}

Str url_of_server(Arena *arena, bool secure, Str host, int port)
{
    bool v6 = str_find(host, ':') != STR_NOT_FOUND;
    return arena_format(arena, "%s://%s%.*s%s:%d", secure ? "https" : "http", v6 ? "[" : "",
                        STR_ARG(host), v6 ? "]" : "", port);
}

Str url_authority(Str url)
{
    size_t slash = str_find_last(url, '/');
    return slash == STR_NOT_FOUND ? url : str_skip(url, slash + 1);
}

bool url_host_is_loopback(Str host)
{
    if (str_is(host, "127.0.0.1") || str_equals_ignoring_case(host, STR("localhost")) ||
        str_is(host, "::1") || str_is(host, "[::1]"))
        return true;
    char text[INET_ADDRSTRLEN] = {0};
    if (!str_starts_with(host, STR("127.")) || host.len >= sizeof text)
        return false;
    memcpy(text, host.ptr, host.len);
    struct in_addr address;
    return inet_pton(AF_INET, text, &address) == 1;
}
