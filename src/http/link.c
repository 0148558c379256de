/* Each link has a multi handle of its own, which owns its connection and tells which sockets to
 * poll. So a link can move between threads, and links can be waited on in any combination. */
#include "http/link.h"
#include "base/memory.h"
#include "http/curl.h"
#include "http/url.h"
#include <poll.h>

enum {
    MAX_SOCKETS = 4, /* While connecting: a resolver's, and one for each address family. */
    LINKS_ON_STACK = 16,
    TRANSFER_BUFFER_BYTES = 128 << 10,
    KEEPALIVE_SECONDS = 5,
};

struct HttpLink {
    CURL *curl;
    CURLM *multi;
    struct curl_slist headers; /* The request's own line, and then the constant ones. */
    struct pollfd sockets[MAX_SOCKETS];
    size_t socket_count;
    curl_socket_t kept; /* That of the connection which the last request left open. */
    HttpPost post;
    HttpLinkState state;
    unsigned attempts;
    bool paused;
    char failure[CURL_ERROR_SIZE];
};

static int on_socket(CURL *curl UNUSED, curl_socket_t fd, int what, void *context,
                     void *unused UNUSED)
{
    HttpLink *link = context;
    size_t at = 0;
    while (at < link->socket_count && link->sockets[at].fd != fd)
        at++;
    if (what == CURL_POLL_REMOVE) {
        if (at < link->socket_count)
            link->sockets[at] = link->sockets[--link->socket_count];
        return 0;
    }
    if (at == MAX_SOCKETS)
        return -1;
    int events = (what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0);
    link->sockets[at] = (struct pollfd){.fd = fd, .events = (short)events};
    link->socket_count = MAX(link->socket_count, at + 1);
    return 0;
}

/* The library sends a request again if a reused connection dies before the reply begins, although
 * the server may have acted on it. */
static int on_attempt(void *context, char *remote_address UNUSED, char *local_address UNUSED,
                      int remote_port UNUSED, int local_port UNUSED)
{
    HttpLink *link = context;
    return ++link->attempts == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    HttpLink *link = context;
    HttpIntake intake = link->post.receive(link->post.context, (Str){data, size * count});
    link->paused = intake == HTTP_LATER;
    return link->paused ? CURL_WRITEFUNC_PAUSE : intake == HTTP_TAKEN ? size * count : 0;
}

static bool check_url(const HttpLinkConfig *config, Error *err)
{
    CURLU *url = curl_url();
    char *scheme = NULL, *host = NULL;
    if (curl_url_set(url, CURLUPART_URL, config->url, 0) == CURLUE_OK) {
        curl_url_get(url, CURLUPART_SCHEME, &scheme, 0);
        curl_url_get(url, CURLUPART_HOST, &host, 0);
    }
    bool secure = config->authority.len > 0;
    bool ok = str_is(str_from(scheme), secure ? "https" : "http") &&
              (secure || url_host_is_loopback(str_from(host)));
    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(url);
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT, "%s",
                           secure ? "TLS is on here, so its address must be https"
                                  : "TLS is off here, so its address must be http on loopback");
}

static bool trust_only(CURL *curl, const HttpLinkConfig *config)
{
    struct curl_blob authority = {(void *)config->authority.ptr, config->authority.len,
                                  CURL_BLOB_NOCOPY};
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, config->verifies_host ? 2L : 0L);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    return curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &authority) == CURLE_OK;
}

static bool configure(HttpLink *link, const HttpLinkConfig *config)
{
    CURL *curl = link->curl;
    link->headers.next = curl_slist_append(curl_slist_append(NULL, "Expect:"), "Accept:");
    for (const char *const *line = config->headers; *line; line++)
        link->headers.next = curl_slist_append(link->headers.next, *line);
    curl_multi_setopt(link->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(link->multi, CURLMOPT_SOCKETDATA, link);
    curl_easy_setopt(curl, CURLOPT_URL, config->url);
    curl_go_direct(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &link->headers);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, link->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, link);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, link);
    return curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_attempt) == CURLE_OK &&
           (config->authority.len == 0 || trust_only(curl, config));
}

HttpLink *http_link_create(const HttpLinkConfig *config, Error *err)
{
    curl_start();
    if (!check_url(config, err))
        return NULL;
    HttpLink *link = memory_new(HttpLink);
    link->kept = CURL_SOCKET_BAD;
    link->curl = curl_create();
    link->multi = curl_multi_init();
    if (link->curl && link->multi && configure(link, config))
        return link;
    http_link_free(link);
    error_set(err, ERR_IO, "cannot set up a connection");
    return NULL;
}

void http_link_free(HttpLink *link)
{
    if (!link)
        return;
    curl_multi_remove_handle(link->multi, link->curl);
    curl_easy_cleanup(link->curl);
    curl_multi_cleanup(link->multi);
    curl_slist_free_all(link->headers.next);
    free(link);
}

static bool is_busy(const HttpLink *link)
{
    return link->state == HTTP_LINK_SENDING || link->state == HTTP_LINK_RECEIVING;
}

static bool has_sent_all(const HttpLink *link)
{
    curl_off_t sent = 0;
    curl_easy_getinfo(link->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    return link->attempts && (size_t)sent >= link->post.body.len && link->socket_count == 1 &&
           link->sockets[0].events == POLLIN;
}

static void advance(HttpLink *link, curl_socket_t fd, int ready)
{
    int running = 0, queued = 0;
    if (curl_multi_socket_action(link->multi, fd, ready, &running) == CURLM_OK && running) {
        if (link->state == HTTP_LINK_SENDING && (link->paused || has_sent_all(link)))
            link->state = HTTP_LINK_RECEIVING;
        return;
    }
    const CURLMsg *ending = curl_multi_info_read(link->multi, &queued);
    link->state = ending && ending->data.result == CURLE_OK ? HTTP_LINK_IDLE : HTTP_LINK_FAILED;
    /* The library's own words for a certificate from another authority do not mention it. */
    if (ending && ending->data.result == CURLE_SSL_CONNECT_ERROR)
        strcpy(link->failure, "the TLS handshake failed, or its certificate is not trusted");
    curl_easy_getinfo(link->curl, CURLINFO_ACTIVESOCKET, &link->kept);
    curl_multi_remove_handle(link->multi, link->curl);
}

void http_link_post(HttpLink *link, const HttpPost *post)
{
    link->post = *post;
    link->attempts = 0;
    link->state = HTTP_LINK_SENDING;
    link->headers.data = (char *)post->header;
    curl_set_body(link->curl, post->body);
    curl_multi_add_handle(link->multi, link->curl);
    advance(link, CURL_SOCKET_TIMEOUT, 0);
}

static int limit_by_timer(const HttpLink *link, int millis)
{
    long timer = -1;
    curl_multi_timeout(link->multi, &timer);
    return timer >= 0 && timer < millis ? (int)timer : millis;
}

static void serve(HttpLink *link, const struct pollfd *polled)
{
    bool served = false;
    for (size_t i = 0, count = link->socket_count; i < count && is_busy(link); i++) {
        int events = polled[i].revents;
        if (events)
            advance(link, polled[i].fd,
                    (events & ~POLLOUT ? CURL_CSELECT_IN : 0) |
                        (events & POLLOUT ? CURL_CSELECT_OUT : 0));
        served |= events != 0;
    }
    if (!served && limit_by_timer(link, 1) == 0)
        advance(link, CURL_SOCKET_TIMEOUT, 0);
}

static void resume(HttpLink *link)
{
    link->paused = false;
    if (curl_easy_pause(link->curl, CURLPAUSE_CONT) != CURLE_OK)
        link->state = HTTP_LINK_FAILED;
}

void http_links_wait(HttpLink *const *links, size_t count, int millis)
{
    struct pollfd few[LINKS_ON_STACK * MAX_SOCKETS];
    struct pollfd *polled =
        count <= LINKS_ON_STACK ? few : memory_array(struct pollfd, count * MAX_SOCKETS);
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_busy(links[i]) && links[i]->paused) {
            resume(links[i]);
            millis = 0;
        }
        if (!is_busy(links[i]))
            continue;
        millis = limit_by_timer(links[i], millis);
        for (size_t k = 0; k < links[i]->socket_count; k++)
            polled[len++] = links[i]->sockets[k];
    }
    poll(polled, len, millis);
    for (size_t i = 0, at = 0; i < count; i++) {
        if (!is_busy(links[i]))
            continue;
        size_t own = links[i]->socket_count;
        serve(links[i], polled + at);
        at += own;
    }
    if (polled != few)
        free(polled);
}

HttpLinkState http_link_state(const HttpLink *link)
{
    return link->state;
}

bool http_link_is_open(const HttpLink *link)
{
    return link->kept != CURL_SOCKET_BAD &&
           poll(&(struct pollfd){.fd = link->kept, .events = POLLRDHUP}, 1, 0) == 0;
}

bool http_link_may_have_sent(const HttpLink *link)
{
    return link->attempts > 0;
}

const char *http_link_failure(const HttpLink *link)
{
    return link->attempts > 1 || !link->failure[0] ? "the connection was closed" : link->failure;
}

Str http_link_reply_type(const HttpLink *link)
{
    char *type = NULL;
    curl_easy_getinfo(link->curl, CURLINFO_CONTENT_TYPE, &type);
    return str_from(type);
}

size_t http_link_reply_length(const HttpLink *link)
{
    curl_off_t length = -1;
    curl_easy_getinfo(link->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return (size_t)MAX(length, 0);
}
