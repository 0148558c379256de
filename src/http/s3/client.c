/* Checks what goes into URLs and headers, and finds a bucket's region. */
#include "http/curl.h"
#include "http/s3/call.h"
#include "http/url.h"
#include <glib.h>

enum { MAX_NAME_BYTES = 255 };

static bool is_region(Str text)
{
    return text.len && text.len < 64 && str_is_alnum_or(text, "-_");
}

static Str url_part(CURLU *url, CURLUPart which, Arena *arena)
{
    char *text = NULL;
    curl_url_get(url, which, &text, CURLU_NO_DEFAULT_PORT);
    Str copy = arena_copy_str(arena, str_from(text));
    curl_free(text);
    return copy;
}

static bool read_endpoint(S3Client *client, Arena *arena, Error *err)
{
    CURLU *url = curl_url();
    Str text = arena_copy_str(arena, client->config.endpoint);
    bool ok = curl_url_set(url, CURLUPART_URL, text.ptr, 0) == CURLUE_OK &&
              str_find(text, '@') == STR_NOT_FOUND && str_find(text, '?') == STR_NOT_FOUND &&
              str_is(url_part(url, CURLUPART_PATH, arena), "/");
    Str scheme = url_part(url, CURLUPART_SCHEME, arena),
        port = url_part(url, CURLUPART_PORT, arena);
    Str host = url_part(url, CURLUPART_HOST, arena);
    curl_url_cleanup(url);
    if (!ok || !(str_is(scheme, "http") || str_is(scheme, "https")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[endpoint] must be like https://store.example:9000, with no login, path "
                         "or query");
    client->scheme = scheme.ptr;
    client->authority = port.len ? arena_format(arena, "%s:%s", host.ptr, port.ptr) : host;
    client->is_loopback = url_host_is_loopback(host);
    client->is_address = host.ptr[0] == '[' || g_hostname_is_ip_address(host.ptr);
    return true;
}

S3Client *s3_client_create(const S3Config *config, Arena *arena, Error *err)
{
    const char *problem = NULL;
    if (!config->access_key.len || !config->secret_key.len)
        problem = "S3 needs an access key and a secret key";
    else if (!str_is_alnum_or(config->access_key, "-_.+=@:$~"))
        problem = "the access key has a blank or another character that no key has";
    else if (!str_is_alnum_or(config->session_token, "-_.+=/:~"))
        problem = "the session token has a blank or another character that no token has";
    else if (config->region.len && !is_region(config->region))
        problem = "[region] must be like eu-west-1";
    if (problem) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "%s", problem);
        return NULL;
    }
    curl_start();
    S3Client *client = arena_new(arena, S3Client);
    *client = (S3Client){.config = *config, .scheme = "https", .idle = s3_handles_create(arena)};
    return !config->endpoint.len || read_endpoint(client, arena, err) ? client : NULL;
}

bool s3_bucket_open(S3Client *client, Str name, Task *task, Arena *arena, S3Bucket *bucket,
                    Error *err)
{
    if (!name.len || name.len > MAX_NAME_BYTES || !str_is_alnum_or(name, "-_.") ||
        name.ptr[0] == '.')
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] is no bucket name: one has only letters, digits, dots, hyphens "
                         "and underscores",
                         STR_ARG(name));
    *bucket = (S3Bucket){client, task, name, client->config.region};
    if (bucket->region.len)
        return true;
    /* Even a refusal names the region. */
    S3Reply reply;
    if (!s3_call(bucket, &(S3Call){.method = "HEAD"}, arena, &reply, err) &&
        (!reply.status || err->kind == ERR_UNAVAILABLE))
        return false;
    if (is_region(reply.region))
        bucket->region = reply.region;
    return true;
}
