#include "http/headers.h"
#include "http/url.h"

#define IS_NAMED(text, literal) \
    ((text).len == sizeof(literal) - 1 && str_equals_ignoring_case(text, STR(literal)))

static bool is_well_formed(Str name, Str value)
{
    for (size_t i = 0; i < name.len; i++)
        if ((int8_t)name.ptr[i] <= ' ')
            return false;
    return name.len && str_find(value, '\r') == STR_NOT_FOUND;
}

static bool lists_gzip(Str accepted)
{
    for (Str weight, coding; str_split_next(&accepted, ',', &weight);) {
        if (!str_split_next(&weight, ';', &coding) || !IS_NAMED(str_trim(coding), "gzip"))
            continue;
        weight = str_trim(weight);
        while (str_ends_with(weight, STR("0")) || str_ends_with(weight, STR(".")))
            weight.len--;
        return !IS_NAMED(weight, "q=");
    }
    return false;
}

static bool read_encoding(RequestHeaders *headers, Str value, Error *err)
{
    if (value.len == 0 || IS_NAMED(value, "identity"))
        return true;
    bool gzip = IS_NAMED(value, "gzip") || IS_NAMED(value, "x-gzip");
    if (headers->encoding != BODY_PLAIN || (!gzip && !IS_NAMED(value, "deflate")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Content-Encoding [%.*s] is not supported: use gzip or deflate, once",
                         STR_ARG(value));
    headers->encoding = gzip ? BODY_GZIP : BODY_DEFLATE;
    return true;
}

static Str *single_valued(RequestHeaders *headers, Str name)
{
    return IS_NAMED(name, "Host")                ? &headers->host
           : IS_NAMED(name, "Content-Length")    ? &headers->content_length
           : IS_NAMED(name, "Transfer-Encoding") ? &headers->transfer_encoding
           : IS_NAMED(name, "Authorization")     ? &headers->authorization
           : IS_NAMED(name, "Origin")            ? &headers->origin
           : IS_NAMED(name, "Sec-Fetch-Site")    ? &headers->fetch_site
           : IS_NAMED(name, "Sec-Fetch-Mode")    ? &headers->fetch_mode
                                                 : NULL;
}

bool request_headers_add(RequestHeaders *headers, Str name, Str value, Error *err)
{
    if (!is_well_formed(name, value))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "malformed header [%.*s]", STR_ARG(name));
    if (IS_NAMED(name, "Content-Encoding"))
        return read_encoding(headers, str_trim(value), err);
    if (IS_NAMED(name, "Accept-Encoding"))
        headers->accepts_gzip |= lists_gzip(value);
    if (IS_NAMED(name, "Cookie"))
        headers->cookie_bytes += value.len;
    if (IS_NAMED(name, "X-Opaque-Id") && !headers->opaque_id.ptr)
        headers->opaque_id = value;
    Str *kept = single_valued(headers, name);
    if (kept && kept->ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the header [%.*s] is given twice",
                         STR_ARG(name));
    if (kept)
        *kept = value;
    return true;
}

bool request_headers_check_length(const RequestHeaders *headers, size_t *length, Error *err)
{
    Str encoding = headers->transfer_encoding, declared = headers->content_length;
    if (encoding.ptr && declared.ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a request cannot have both [Content-Length] and [Transfer-Encoding]");
    if (encoding.ptr && !IS_NAMED(encoding, "chunked"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Transfer-Encoding [%.*s] is not supported",
                         STR_ARG(encoding));
    int64_t value = 0;
    if (declared.ptr && (!str_to_int64(declared, &value) || declared.ptr[0] < '0'))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "malformed Content-Length [%.*s]",
                         STR_ARG(declared));
    *length = (size_t)value;
    return true;
}

static Str without_port(Str host)
{
    size_t end = host.len;
    while (end && host.ptr[end - 1] >= '0' && host.ptr[end - 1] <= '9')
        end--;
    return end && host.ptr[end - 1] == ':' ? str_slice(host, 0, end - 1) : host;
}

static bool is_origin_of(Str origin, Str scheme, Str host)
{
    return str_starts_with(origin, scheme) &&
           str_equals_ignoring_case(str_skip(origin, scheme.len), host);
}

/* A page can make a browser call loopback directly, which shows in Origin or Sec-Fetch-Site, or
 * under a name of its own that resolves to loopback, which shows in Host. A login stops only the
 * second: a browser that has kept it for this Host adds it to the requests of any page. */
bool request_headers_check_caller(const RequestHeaders *headers, bool has_login, bool has_tls,
                                  Error *err)
{
    Str host = str_trim(headers->host), origin = headers->origin;
    if (!has_login && host.ptr && !url_host_is_loopback(without_port(host)))
        return error_set(err, ERR_FORBIDDEN,
                         "the Host [%.*s] is refused: a server with no login answers only to "
                         "localhost and loopback addresses",
                         STR_ARG(host));
    /* A proxy in front may be the one that has TLS. */
    if (origin.ptr && !((has_tls || has_login) && is_origin_of(origin, STR("https://"), host)) &&
        !(!has_tls && is_origin_of(origin, STR("http://"), host)))
        return error_set(err, ERR_FORBIDDEN,
                         "the Origin [%.*s] is refused: the server takes no requests from the web "
                         "pages of other sites",
                         STR_ARG(origin));
    if (str_ends_with(headers->fetch_site, STR("-site")) &&
        (has_login || !str_is(headers->fetch_mode, "navigate")))
        return error_set(err, ERR_FORBIDDEN,
                         "the server takes no requests from the web pages of other sites");
    return true;
}
