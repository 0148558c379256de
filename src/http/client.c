#include "http/client.h"
#include "base/memory.h"
#include "http/curl.h"
#include "http/url.h"
#include <glib.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_SECONDS = 10, TRANSFER_BUFFER_BYTES = 256 << 10 };
enum { MAX_REFUSAL_BYTES = 1 << 20 };

struct HttpClient {
    CURL *curl;
    char *base_url;
    char *shown_url;  /* Without the login. */
    char *key_header; /* NULL without an API key. */
    struct curl_slist *added_headers;
    Buf reply;
};

typedef struct Reception {
    HttpClient *client;
    const HttpCall *call;
    Error *err;
    bool refused, is_sent;
} Reception;

static int reply_status(const HttpClient *client)
{
    long status = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    Reception *reception = context;
    const HttpCall *call = reception->call;
    Str piece = {data, size * count};
    if (call->receive && reply_status(reception->client) / 100 == 2)
        reception->refused = !call->receive(call->context, piece, reception->err);
    else if (call->receive && reception->client->reply.len > MAX_REFUSAL_BYTES)
        reception->refused =
            !error_set(reception->err, ERR_IO, "an endless reply with status %d from %s",
                       reply_status(reception->client), reception->client->shown_url);
    else
        buf_append_str(&reception->client->reply, piece);
    return reception->refused ? 0 : piece.len;
}

static int on_progress(void *context, curl_off_t to_get UNUSED, curl_off_t got UNUSED,
                       curl_off_t to_send UNUSED, curl_off_t sent UNUSED)
{
    Reception *reception = context;
    const HttpCall *call = reception->call;
    reception->refused = reception->refused || !call->goes_on(call->context, reception->err);
    return reception->refused;
}

/* The library sends a request again if a reused connection dies before the reply begins. A bulk
 * would then store its documents twice, and a scroll would skip a page. */
static int on_attempt(void *context, char *remote_address UNUSED, char *local_address UNUSED,
                      int remote_port UNUSED, int local_port UNUSED)
{
    Reception *reception = context;
    if (reception->is_sent && strcmp(reception->call->method, "POST") == 0)
        reception->refused = !error_set(
            reception->err, ERR_IO,
            "no answer from %s: the connection was closed, and the request may have counted",
            reception->client->shown_url);
    reception->is_sent = true;
    return reception->refused ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* Without a final slash. Empty when the URL has no such part. */
static char *copy_part(CURLU *url, CURLUPart which)
{
    char *text = NULL;
    curl_url_get(url, which, &text, 0);
    Str part = str_from(text);
    part.len -= str_ends_with(part, STR("/"));
    char *copy = memory_copy_str(part);
    curl_free(text);
    return copy;
}

static bool read_url(HttpClient *client, const char *text)
{
    CURLU *url = curl_url();
    bool ok = curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME) == CURLUE_OK;
    char *scheme = copy_part(url, CURLUPART_SCHEME), *host = copy_part(url, CURLUPART_HOST);
    ok = ok && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    if (url_host_is_loopback(str_from(host)))
        curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    client->base_url = copy_part(url, CURLUPART_URL);
    curl_url_set(url, CURLUPART_USER, NULL, 0);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    client->shown_url = copy_part(url, CURLUPART_URL);
    free(scheme);
    free(host);
    curl_url_cleanup(url);
    return ok;
}

HttpClient *http_client_create(const char *base_url, Error *err)
{
    HttpClient *client = memory_new(HttpClient);
    CURL *curl = client->curl = curl_create();
    if (!curl || !read_url(client, base_url)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "the server's URL is not valid: it must be like http://127.0.0.1:9200");
        http_client_free(client);
        return NULL;
    }
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "trawl/" TRAWL_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_attempt);
    return client;
}

static void set_text(CURL *curl, CURLoption option, Str text)
{
    char *terminated = memory_copy_str(text);
    curl_easy_setopt(curl, option, terminated);
    free(terminated);
}

static bool set_api_key(HttpClient *client, Str key, Error *err)
{
    for (size_t i = 0; i < key.len; i++)
        if (key.ptr[i] <= ' ' || key.ptr[i] > '~')
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the API key must be the `encoded` form, which is one word of base64");
    free(client->key_header);
    client->key_header = memory_format("Authorization: ApiKey %.*s", STR_ARG(key));
    return true;
}

static bool set_authority(HttpClient *client, Str path, Error *err)
{
    char *name = memory_copy_str(path);
    bool ok = access(name, R_OK) == 0 || error_from_errno(err, "cannot read [%s]", name);
    curl_easy_setopt(client->curl, CURLOPT_CAINFO, name);
    curl_easy_setopt(client->curl, CURLOPT_CAPATH, NULL);
    free(name);
    return ok;
}

bool http_client_set_login(HttpClient *client, const HttpLogin *login, Error *err)
{
    if (login->user.len && login->api_key.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "give either a user or an API key, not both");
    if (login->user.len) {
        set_text(client->curl, CURLOPT_USERNAME, login->user);
        set_text(client->curl, CURLOPT_PASSWORD, login->password);
    }
    return (!login->api_key.len || set_api_key(client, login->api_key, err)) &&
           (!login->authority_path.len || set_authority(client, login->authority_path, err));
}

static bool is_header(Str name, Str value)
{
    for (size_t i = 0; i < value.len; i++)
        if (g_ascii_iscntrl(value.ptr[i]))
            return false;
    return name.len > 0 && str_is_alnum_or(name, "-_");
}

bool http_client_add_header(HttpClient *client, Str name, Str value, Error *err)
{
    static const char *const reserved[] = {"host",   "content-length", "transfer-encoding",
                                           "expect", "connection",     "upgrade"};
    if (!is_header(name, value))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a header's name must be one word, and its value one line");
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (str_equals_ignoring_case(name, str_from(reserved[i])))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "the header [%s] cannot be set",
                             reserved[i]);
    /* To the library, a colon with nothing after it removes a header. */
    value = str_trim(value);
    char *line = memory_format("%.*s%s%.*s", STR_ARG(name), value.len ? ": " : ";", STR_ARG(value));
    client->added_headers = curl_slist_append(client->added_headers, line);
    free(line);
    return true;
}

void http_client_limit_connecting(HttpClient *client, int64_t millis)
{
    curl_easy_setopt(client->curl, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(millis, INT32_MAX));
}

void http_client_free(HttpClient *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    buf_free(&client->reply);
    free(client->base_url);
    free(client->shown_url);
    free(client->key_header);
    curl_slist_free_all(client->added_headers);
    free(client);
}

/* Returns the headers, which must outlive the transfer. */
static struct curl_slist *describe_call(HttpClient *client, const HttpCall *call)
{
    CURL *curl = client->curl;
    char *url = memory_format("%s%.*s", client->base_url, STR_ARG(call->target));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    free(url);
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:"); /* Saves a round trip. */
    if (client->key_header)
        headers = curl_slist_append(headers, client->key_header);
    for (const struct curl_slist *added = client->added_headers; added; added = added->next)
        headers = curl_slist_append(headers, added->data);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!call->goes_on);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    if (call->content_type) {
        char *type = memory_format("Content-Type: %s", call->content_type);
        headers = curl_slist_append(headers, type);
        free(type);
        curl_set_body(curl, call->body);
    } else if (call->method[0] == 'P') { /* Proxies refuse a POST or PUT that has no length. */
        headers = curl_slist_append(headers, "Content-Length: 0");
    }
    if (strcmp(call->method, "HEAD") == 0)
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)call->timeout_millis);
    return headers;
}

bool http_client_call(HttpClient *client, const HttpCall *call, HttpReply *reply, Error *err)
{
    client->reply.len = 0;
    buf_reserve(&client->reply, 0);
    struct curl_slist *headers = describe_call(client, call);
    Reception reception = {.client = client, .call = call, .err = err};
    curl_easy_setopt(client->curl, CURLOPT_PREREQDATA, &reception);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &reception);
    curl_easy_setopt(client->curl, CURLOPT_XFERINFODATA, &reception);
    CURLcode code = curl_easy_perform(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_NOPROGRESS, 1L);
    curl_slist_free_all(headers);
    if (reception.refused)
        return false;
    if (code == CURLE_COULDNT_CONNECT)
        return error_set(err, ERR_IO, "cannot connect to %s: is the server running?",
                         client->shown_url);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_set(err, ERR_IO,
                         "the certificate of %s is not from a trusted authority, or not for that "
                         "host: name the authority's certificate",
                         client->shown_url);
    if (code != CURLE_OK)
        return error_set(err, code == CURLE_OPERATION_TIMEDOUT ? ERR_TIMEOUT : ERR_IO,
                         "no %s from %s: %s", reply_status(client) ? "whole reply" : "answer",
                         client->shown_url, curl_easy_strerror(code));
    *reply = (HttpReply){reply_status(client), buf_str(&client->reply)};
    return true;
}
