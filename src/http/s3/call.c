#include "http/s3/call.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/wait.h"
#include "http/curl.h"
#include "http/s3/xml.h"
#include "http/url.h"
#include <glib.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

enum {
    MAX_REPLY_BYTES = 32 << 20,
    FIRST_PAUSE_MILLIS = 100,
    LONGEST_PAUSE_MILLIS = 20000,
    PAUSE_STEP_MILLIS = 20,
};

#define DEFAULT_REGION "us-east-1"

typedef struct S3Handles {
    pthread_mutex_t lock;
    VEC(CURL *) list;
} S3Handles;

typedef struct Exchange {
    const S3Bucket *bucket;
    const S3Call *call;
    Arena *arena;
    S3Reply *reply;
    Error *err;
    CURL *curl;
    char body_hash[2 * crypto_hash_sha256_BYTES + 1];
    Str etag;          /* Of the version that is being downloaded. */
    int64_t delivered; /* To the sink, over all attempts. */

    /* Of one attempt. */
    int64_t to_skip; /* -1 until its body begins. */
    Buf body;
    bool stopped; /* By a callback, which has set `err`. */
    char message[CURL_ERROR_SIZE];
} Exchange;

static void close_handles(void *context)
{
    S3Handles *handles = context;
    VEC_FOR_EACH(curl, &handles->list)
        curl_easy_cleanup(*curl);
    free(handles->list.items);
}

S3Handles *s3_handles_create(Arena *arena)
{
    S3Handles *handles = arena_new(arena, S3Handles);
    pthread_mutex_init(&handles->lock, NULL);
    arena_defer(arena, close_handles, handles);
    return handles;
}

static CURL *create_handle(const S3Client *client, Arena *scratch)
{
    const S3Config *config = &client->config;
    CURL *curl = curl_create();
    if (!curl)
        memory_exhausted(0);
    if (client->is_loopback)
        curl_go_direct(curl);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* `..` is a part of a key like any other. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "trawl/" TRAWL_VERSION);
    curl_easy_setopt(curl, CURLOPT_USERNAME, arena_copy_str(scratch, config->access_key).ptr);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, arena_copy_str(scratch, config->secret_key).ptr);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)config->connect_timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)config->read_timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 64L << 10);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (config->authorities.len) {
        struct curl_blob pem = {(void *)config->authorities.ptr, config->authorities.len,
                                CURL_BLOB_COPY};
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &pem);
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return curl;
}

static CURL *take_handle(const S3Client *client, Arena *scratch)
{
    S3Handles *idle = client->idle;
    pthread_mutex_lock(&idle->lock);
    CURL *curl = idle->list.len ? idle->list.items[--idle->list.len] : NULL;
    pthread_mutex_unlock(&idle->lock);
    return curl ? curl : create_handle(client, scratch);
}

static void return_handle(const S3Client *client, CURL *curl)
{
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, NULL);
    pthread_mutex_lock(&client->idle->lock);
    vec_push(NULL, &client->idle->list, curl);
    pthread_mutex_unlock(&client->idle->lock);
}

static Str region_of(const S3Bucket *bucket)
{
    return bucket->region.len ? bucket->region : STR(DEFAULT_REGION);
}

/* A dot would not match the server's certificate. */
static bool fits_host_name(Str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] == '.' || name.ptr[i] == '_' || g_ascii_isupper(name.ptr[i]))
            return false;
    return name.len > 0;
}

static Str url_of(const S3Bucket *bucket, const S3Call *call, Arena *arena)
{
    const S3Client *client = bucket->client;
    bool in_host =
        !client->config.path_style && !client->is_address && fits_host_name(bucket->name);
    Str region = region_of(bucket);
    Buf url = {0};
    buf_format(&url, "%s://", client->scheme);
    if (in_host)
        buf_format(&url, "%.*s.", STR_ARG(bucket->name));
    if (client->authority.len)
        buf_append_str(&url, client->authority);
    else
        buf_format(&url, "s3.%.*s.amazonaws.com%s", STR_ARG(region),
                   str_starts_with(region, STR("cn-")) ? ".cn" : "");
    buf_append_char(&url, '/');
    if (!in_host)
        buf_format(&url, "%.*s%s", STR_ARG(bucket->name), call->key.len ? "/" : "");
    for (size_t i = 0; i < call->key.len; i++) {
        if (call->key.ptr[i] == '/')
            buf_append_char(&url, '/');
        else
            url_append_escaped(&url, str_slice(call->key, i, i + 1));
    }
    char separator = '?';
    for (size_t i = 0; i < call->query_len; i += 2) {
        if (!call->query[i + 1].ptr)
            continue;
        buf_format(&url, "%c%.*s=", separator, STR_ARG(call->query[i]));
        url_append_escaped(&url, call->query[i + 1]);
        separator = '&';
    }
    return buf_move_to_arena(&url, arena);
}

static int status_of(const Exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static Str reply_header(const Exchange *exchange, const char *name)
{
    struct curl_header *header;
    if (curl_easy_header(exchange->curl, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return STR_NONE;
    return arena_copy_str(exchange->arena, str_from(header->value));
}

static Str unquoted(Str etag)
{
    bool quoted = etag.len >= 2 && etag.ptr[0] == '"' && etag.ptr[etag.len - 1] == '"';
    return quoted ? str_slice(etag, 1, etag.len - 1) : etag;
}

/* A store may ignore both the condition and the range. */
static bool begin_download(Exchange *exchange)
{
    Str etag = reply_header(exchange, "ETag");
    if (!exchange->etag.len)
        exchange->etag = etag;
    else if (etag.len && !str_equals(unquoted(etag), unquoted(exchange->etag)))
        return error_set(exchange->err, ERR_VERSION_CONFLICT, "the object [%.*s] has changed",
                         STR_ARG(exchange->call->key));
    exchange->to_skip = status_of(exchange) == 206 ? 0 : exchange->delivered;
    return true;
}

static bool take_data(Exchange *exchange, Str data)
{
    const S3Call *call = exchange->call;
    if (!call->sink || status_of(exchange) / 100 != 2) {
        buf_append_str(&exchange->body, data);
        return exchange->body.len <= MAX_REPLY_BYTES ||
               error_set(exchange->err, ERR_IO, "a reply of the S3 server is over %d MB",
                         MAX_REPLY_BYTES >> 20);
    }
    if (exchange->to_skip < 0 && !begin_download(exchange))
        return false;
    size_t skipped = MIN(data.len, (size_t)exchange->to_skip);
    exchange->to_skip -= (int64_t)skipped;
    exchange->delivered += (int64_t)(data.len - skipped);
    return call->sink(call->context, str_skip(data, skipped), exchange->err);
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    Exchange *exchange = context;
    exchange->stopped = exchange->stopped || !take_data(exchange, (Str){data, size * count});
    return exchange->stopped ? CURL_WRITEFUNC_ERROR : size * count;
}

static int on_progress(void *context, curl_off_t to_receive UNUSED, curl_off_t received UNUSED,
                       curl_off_t to_send UNUSED, curl_off_t sent UNUSED)
{
    Exchange *exchange = context;
    exchange->stopped = exchange->stopped || !task_check(exchange->bucket->task, exchange->err);
    return exchange->stopped;
}

static void describe_call(Exchange *exchange)
{
    const S3Call *call = exchange->call;
    CURL *curl = exchange->curl;
    Str region = region_of(exchange->bucket);
    curl_easy_setopt(curl, CURLOPT_URL, url_of(exchange->bucket, call, exchange->arena).ptr);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4,
                     arena_format(exchange->arena, "aws:amz:%.*s:s3", STR_ARG(region)).ptr);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    if (call->method[0] == 'P')
        curl_set_body(curl, call->body);
    else if (strcmp(call->method, "HEAD") == 0)
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->message);
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)(call->body.len ? call->body.ptr : ""),
                       call->body.len);
    sodium_bin2hex(exchange->body_hash, sizeof exchange->body_hash, hash, sizeof hash);
}

static struct curl_slist *with_header(struct curl_slist *headers, const char *name, Str value,
                                      Arena *arena)
{
    for (size_t i = 0; i < value.len; i++)
        if (g_ascii_iscntrl(value.ptr[i]))
            return headers;
    return value.len ? curl_slist_append(headers,
                                         arena_format(arena, "%s: %.*s", name, STR_ARG(value)).ptr)
                     : headers;
}

static CURLcode perform(Exchange *exchange)
{
    Arena *arena = exchange->arena;
    struct curl_slist *headers =
        with_header(NULL, "x-amz-content-sha256", str_from(exchange->body_hash), arena);
    headers = with_header(headers, "x-amz-security-token",
                          exchange->bucket->client->config.session_token, arena);
    headers = with_header(headers, "If-Match", exchange->etag, arena);
    if (exchange->call->method[0] == 'P')
        headers = with_header(headers, "Content-Type", STR("application/octet-stream"), arena);
    if (exchange->delivered)
        headers =
            with_header(headers, "Range",
                        arena_format(arena, "bytes=%" PRId64 "-", exchange->delivered), arena);
    curl_easy_setopt(exchange->curl, CURLOPT_HTTPHEADER, headers);
    exchange->to_skip = -1;
    exchange->message[0] = '\0';
    CURLcode code = curl_easy_perform(exchange->curl);
    curl_slist_free_all(headers);
    *exchange->reply = (S3Reply){.status = code == CURLE_OK ? status_of(exchange) : 0,
                                 .body = buf_move_to_arena(&exchange->body, arena),
                                 .etag = reply_header(exchange, "ETag"),
                                 .region = reply_header(exchange, "x-amz-bucket-region")};
    exchange->body = (Buf){0};
    return code;
}

static bool is_one_of(Str code, const char *const *codes)
{
    while (*codes && !str_is(code, *codes))
        codes++;
    return *codes;
}

static ErrorKind kind_of_refusal(const S3Reply *reply)
{
    static const char *const passing[] = {"RequestTimeout", "InternalError", "SlowDown",
                                          "OperationAborted", NULL};
    static const char *const bad_keys[] = {"InvalidAccessKeyId",   "SignatureDoesNotMatch",
                                           "ExpiredToken",         "InvalidToken",
                                           "RequestTimeTooSkewed", NULL};
    int status = reply->status;
    if ((status >= 500 && status != 501) || status == 408 || status == 429 ||
        is_one_of(reply->code, passing))
        return ERR_UNAVAILABLE;
    if (status == 401 || is_one_of(reply->code, bad_keys))
        return ERR_UNAUTHORIZED;
    return status == 403   ? ERR_FORBIDDEN
           : status == 404 ? ERR_NOT_FOUND
           : status == 412 ? ERR_VERSION_CONFLICT
                           : ERR_ILLEGAL_ARGUMENT;
}

static bool explain(Exchange *exchange, ErrorKind kind, Str why)
{
    const S3Config *config = &exchange->bucket->client->config;
    Str bucket = exchange->bucket->name, key = exchange->call->key;
    if (str_contains(why, config->secret_key) || str_contains(why, config->session_token))
        why = STR("the server's words are left out, since they repeat a secret");
    return error_set(exchange->err, kind, "S3 %s of [%.*s/%.*s] failed: %.*s",
                     exchange->call->method, STR_ARG(bucket), STR_ARG(key), STR_ARG(why));
}

static bool judge_reply(Exchange *exchange)
{
    S3Reply *reply = exchange->reply;
    Arena *arena = exchange->arena;
    if (reply->status / 100 == 2)
        return true;
    Str message;
    s3_xml_find(reply->body, "Error", "Code", arena, &reply->code, exchange->err);
    s3_xml_find(reply->body, "Error", "Message", arena, &message, exchange->err);
    if (reply->status / 100 == 3)
        message = STR("redirects are not followed, so check [endpoint] and [region]");
    Str why = arena_format(arena, "%d %.*s%s%.*s", reply->status, STR_ARG(reply->code),
                           reply->code.len && message.len ? ": " : "", STR_ARG(message));
    return explain(exchange, kind_of_refusal(reply), str_trim(why));
}

static bool attempt(Exchange *exchange)
{
    CURLcode code = perform(exchange);
    if (exchange->stopped)
        return false;
    if (code == CURLE_OK && exchange->call->sink && exchange->reply->status / 100 == 2)
        return exchange->to_skip >= 0 || begin_download(exchange);
    if (code == CURLE_OK)
        return judge_reply(exchange);
    bool is_lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                      code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
    return explain(exchange, is_lasting ? ERR_ILLEGAL_ARGUMENT : ERR_UNAVAILABLE,
                   str_from(*exchange->message ? exchange->message : curl_easy_strerror(code)));
}

static bool back_off(Task *task, int failures, Error *err)
{
    uint32_t chance;
    random_bytes(&chance, sizeof chance);
    int64_t most = MIN((int64_t)FIRST_PAUSE_MILLIS << MIN(failures - 1, 16), LONGEST_PAUSE_MILLIS);
    for (int64_t until = clock_millis() + most / 2 + chance % (most / 2); clock_millis() < until;) {
        if (!task_check(task, err))
            return false;
        g_usleep(PAUSE_STEP_MILLIS * 1000UL);
    }
    return true;
}

static bool is_worth_repeating(const Exchange *exchange)
{
    /* Without a version, the rest could belong to another object. */
    bool can_resume = !exchange->delivered || exchange->etag.len;
    return !exchange->stopped && exchange->err->kind == ERR_UNAVAILABLE && can_resume;
}

bool s3_call(const S3Bucket *bucket, const S3Call *call, Arena *arena, S3Reply *reply, Error *err)
{
    const S3Client *client = bucket->client;
    Exchange exchange = {
        bucket, call, arena, reply, err, take_handle(client, arena), .etag = call->etag};
    describe_call(&exchange);
    bool held = cpu_pause(), ok;
    for (int attempts = 1; !(ok = attempt(&exchange)); attempts++)
        if (attempts >= client->config.max_attempts || !is_worth_repeating(&exchange) ||
            !back_off(bucket->task, attempts, err))
            break;
    return_handle(client, exchange.curl);
    cpu_resume(held);
    return ok;
}
