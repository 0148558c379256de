#include "http/exchange.h"
#include "base/clock.h"
#include "http/headers.h"
#include "http/next_request.h"
#include "http/url.h"
#include "http/watchdog.h"
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    COMPRESS_MIN_BYTES = 4096,
    STREAM_BLOCK_BYTES = 32 << 10,
    HEAD_MAX_BYTES = 28 << 10,
    HEAD_ENTRY_BYTES = 64, /* What the library spends on each header, parameter and cookie. */
    OPAQUE_ID_MAX_BYTES = 2 << 10,
    LINGER_QUIET_MILLIS = 1000,
    LINGER_MAX_MILLIS = 30000,
};

typedef struct Exchange {
    Arena *arena;
    const HttpServerConfig *config;
    struct MHD_Connection *connection;
    Watched *watched;
    HttpRequest request;
    RequestHeaders headers;
    Buf body;
    bool headers_read, answered, answered_early;

    HttpResponse response;
    GzipStream *gzip;
    Str unsent; /* Of a stream's present chunk. */
    bool last_chunk;
    bool ends_by_closing; /* HTTP/1.0 has no chunks, so only a reset tells a stream's failure. */
} Exchange;

static void refuse(Exchange *exchange, const Error *err)
{
    if (!exchange->request.refusal)
        exchange->request.refusal = arena_copy(exchange->arena, err, sizeof *err);
    buf_free(&exchange->body);
}

void *exchange_begin(void *config, const char *target, struct MHD_Connection *connection)
{
    Arena *arena = arena_create(NULL);
    Exchange *exchange = arena_new(arena, Exchange);
    exchange->arena = arena;
    exchange->config = config;
    exchange->connection = connection;
    exchange->watched =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange->request.connection = exchange;
    exchange->body.budget = exchange->config->budget;
    watched_awaits_client(exchange->watched, 0);
    Error err;
    if (!url_parse_target(arena, str_from(target), &exchange->request, &err))
        refuse(exchange, &err);
    return exchange;
}

static HttpMethod method_named(const char *name)
{
    static const char *const names[] = {"GET", "HEAD", "POST", "PUT", "DELETE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (HttpMethod)(1 << i);
    return HTTP_OTHER;
}

static enum MHD_Result on_header(void *context, enum MHD_ValueKind kind UNUSED, const char *name,
                                 size_t name_len, const char *value, size_t value_len)
{
    Exchange *exchange = context;
    Error err;
    if (!request_headers_add(&exchange->headers, (Str){name, name_len}, (Str){value, value_len},
                             &err))
        refuse(exchange, &err);
    return MHD_YES;
}

static bool make_room(Exchange *exchange, size_t extra, Error *err)
{
    Buf *body = &exchange->body;
    size_t limit = exchange->config->max_body_bytes;
    if (extra > limit - body->len)
        return error_set(err, ERR_TOO_LARGE,
                         "the request body is larger than the [%zu] bytes that "
                         "[http.max_content_length] allows",
                         limit);
    if (extra <= body->capacity - body->len)
        return true;
    size_t ahead = MIN(body->len, limit - body->len); /* A chunked body doubles its room. */
    return buf_try_reserve(body, MAX(extra, ahead), "<http_request>", err);
}

/* The reply's head must fit the connection's memory beside the request's and a copy of its cookies.
 * If it did not, the request would be carried out and never answered. */
static bool check_head_size(const Exchange *exchange, Error *err)
{
    struct MHD_Connection *connection = exchange->connection;
    int entries = MHD_get_connection_values(
        connection, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    size_t bytes =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size +
        (size_t)entries * HEAD_ENTRY_BYTES + exchange->headers.cookie_bytes;
    if (exchange->headers.opaque_id.len > OPAQUE_ID_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the header [X-Opaque-Id] is longer than [%d] bytes", OPAQUE_ID_MAX_BYTES);
    return bytes <= HEAD_MAX_BYTES ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "the URL and headers of the request take more than [%d] bytes",
                     HEAD_MAX_BYTES);
}

static bool admit(Exchange *exchange, Error *err)
{
    const HttpServerConfig *config = exchange->config;
    HttpAdmission admission = {.arena = exchange->arena, .budget = config->budget};
    size_t length = 0;
    if (!check_head_size(exchange, err) ||
        !request_headers_check_length(&exchange->headers, &length, err) ||
        !request_headers_check_caller(&exchange->headers, config->has_login, config->tls.key.len,
                                      err) ||
        (config->admit && !config->admit(config->context, &exchange->request, &admission, err)))
        return false;
    exchange->body.budget = admission.budget;
    exchange->request.admitted = admission.state;
    exchange->request.identity = admission.identity;
    return make_room(exchange, length, err);
}

static void read_headers(Exchange *exchange, const char *method)
{
    exchange->headers_read = true;
    exchange->request.method = method_named(method);
    exchange->request.method_name = method;
    MHD_get_connection_values_n(exchange->connection, MHD_HEADER_KIND, on_header, exchange);
    Error err;
    watched_is_busy(exchange->watched); /* A login may take its time. */
    if (!exchange->request.refusal && !admit(exchange, &err))
        refuse(exchange, &err);
    watched_awaits_client(exchange->watched, 0);
}

/* No reply can be sent in the middle of a body, so a refused one is read and dropped. It earns no
 * more time, or an endless one would never end. */
static void receive(Exchange *exchange, Str data)
{
    if (exchange->request.refusal)
        return;
    watched_awaits_client(exchange->watched, 0);
    Error err;
    if (make_room(exchange, data.len, &err))
        buf_append_str(&exchange->body, data);
    else
        refuse(exchange, &err);
}

static void take_chunk(Exchange *exchange)
{
    exchange->unsent = buf_str(&exchange->response.body);
    if (exchange->gzip)
        exchange->unsent = gzip_stream_feed(exchange->gzip, exchange->unsent, exchange->last_chunk);
}

static void await_reader(Exchange *exchange, size_t bytes)
{
    if (exchange->response.patient)
        watched_awaits_client_patiently(exchange->watched);
    else
        watched_awaits_client(exchange->watched, bytes);
}

static ssize_t read_stream(void *context, uint64_t position UNUSED, char *out, size_t capacity)
{
    Exchange *exchange = context;
    HttpResponse *response = &exchange->response;
    while (exchange->unsent.len == 0) {
        if (exchange->last_chunk) {
            if (exchange->ends_by_closing)
                watched_set_abortive(exchange->watched, false);
            return MHD_CONTENT_READER_END_OF_STREAM;
        }
        watched_is_busy(exchange->watched);
        response->body.len = 0;
        HttpChunk result = response->next(response->state, &response->body);
        exchange->last_chunk = result == HTTP_CHUNK_LAST;
        if (result != HTTP_CHUNK_MORE)
            watched_follow(exchange->watched, NULL, NULL);
        if (result == HTTP_CHUNK_FAILED && exchange->ends_by_closing)
            watched_drop(exchange->watched);
        if (result == HTTP_CHUNK_FAILED)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        take_chunk(exchange);
        await_reader(exchange, 0);
    }
    size_t len = MIN(capacity, exchange->unsent.len);
    memcpy(out, exchange->unsent.ptr, len);
    exchange->unsent = str_skip(exchange->unsent, len);
    await_reader(exchange, 0);
    return (ssize_t)len;
}

static void begin_stream(Exchange *exchange)
{
    const HttpResponse *response = &exchange->response;
    int backlog = (int)MIN(response->backlog_bytes, (size_t)INT32_MAX);
    setsockopt(watched_fd(exchange->watched), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &backlog,
               sizeof backlog);
    if (exchange->ends_by_closing)
        watched_set_abortive(exchange->watched, true);
    watched_follow(exchange->watched, response->is_unwanted, response->state);
}

static struct MHD_Response *create_reply(Exchange *exchange, bool compress)
{
    HttpResponse *response = &exchange->response;
    if (response->next) {
        begin_stream(exchange);
        if (compress)
            exchange->gzip = gzip_stream_create(exchange->config->budget);
        take_chunk(exchange);
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                 exchange, NULL);
    }
    if (compress)
        gzip_deflate(&response->body);
    /* The library sends the header and a body like this one with a single call. */
    return MHD_create_response_from_buffer(response->body.len, response->body.data,
                                           MHD_RESPMEM_PERSISTENT);
}

static void add_headers(struct MHD_Response *reply, const char *const *headers)
{
    for (; headers && *headers; headers += 2)
        MHD_add_response_header(reply, headers[0], headers[1]);
}

static enum MHD_Result queue_reply(Exchange *exchange)
{
    const HttpResponse *response = &exchange->response;
    bool compress = exchange->config->compress && exchange->headers.accepts_gzip &&
                    !response->is_gzipped &&
                    (response->next || response->body.len >= COMPRESS_MIN_BYTES);
    struct MHD_Response *reply = create_reply(exchange, compress);
    await_reader(exchange, response->body.len);
    if (!reply)
        return MHD_NO;
    add_headers(reply, exchange->config->headers);
    add_headers(reply, response->headers);
    if (response->content_type)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type);
    if (response->allow)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_ALLOW, response->allow);
    for (const char *const *challenge = response->challenges; challenge && *challenge; challenge++)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_WWW_AUTHENTICATE, *challenge);
    if (response->status == MHD_HTTP_TOO_MANY_REQUESTS)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    Str opaque_id = exchange->headers.opaque_id;
    if (opaque_id.len && opaque_id.len <= OPAQUE_ID_MAX_BYTES)
        MHD_add_response_header(reply, "X-Opaque-Id", opaque_id.ptr);
    if (compress || response->is_gzipped)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    enum MHD_Result result =
        MHD_queue_response(exchange->connection, (unsigned)response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result answer(Exchange *exchange)
{
    static const char no_body[BUF_PADDING];
    const HttpServerConfig *config = exchange->config;
    Buf *body = &exchange->body;
    exchange->answered = true;
    watched_is_busy(exchange->watched);
    Error err;
    if (body->len && exchange->headers.encoding != BODY_PLAIN &&
        !gzip_inflate(body, exchange->headers.encoding, config->max_body_bytes, &err))
        refuse(exchange, &err);
    exchange->request.body = body->len ? buf_str(body) : (Str){no_body, 0};
    config->handle(config->context, &exchange->request, &exchange->response);
    return queue_reply(exchange);
}

/* Called once for the headers, then for each piece of the body, then once more. */
enum MHD_Result exchange_advance(void *unused UNUSED, struct MHD_Connection *connection UNUSED,
                                 const char *path UNUSED, const char *method, const char *version,
                                 const char *upload, size_t *upload_len, void **state)
{
    Exchange *exchange = *state;
    if (exchange->answered)
        return MHD_NO;
    if (!exchange->headers_read) {
        exchange->ends_by_closing = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
        read_headers(exchange, method);
        exchange->answered_early = exchange->request.refusal != NULL;
        return exchange->answered_early ? answer(exchange) : MHD_YES;
    }
    if (*upload_len == 0)
        return answer(exchange);
    receive(exchange, (Str){upload, *upload_len});
    *upload_len = 0;
    return MHD_YES;
}

/* Closing a socket with unread input resets it, and a client that is still sending its body would
 * see that instead of the refusal. */
static void discard_input(int fd)
{
    shutdown(fd, SHUT_WR);
    int64_t until = clock_nanos() + (int64_t)LINGER_MAX_MILLIS * NANOS_PER_MILLI;
    struct pollfd input = {.fd = fd, .events = POLLIN};
    char discarded[32 << 10];
    while (clock_nanos() < until && poll(&input, 1, LINGER_QUIET_MILLIS) > 0 &&
           recv(fd, discarded, sizeof discarded, MSG_DONTWAIT) > 0)
        continue;
}

void exchange_end(void *unused UNUSED, struct MHD_Connection *connection UNUSED, void **state,
                  enum MHD_RequestTerminationCode why)
{
    Exchange *exchange = *state;
    if (!exchange)
        return;
    *state = NULL;
    watched_follow(exchange->watched, NULL, NULL);
    gzip_stream_free(exchange->gzip);
    buf_free(&exchange->response.body);
    if (exchange->response.finish)
        exchange->response.finish(exchange->response.state);
    buf_free(&exchange->body);
    watched_is_idle(exchange->watched);
    int fd = watched_fd(exchange->watched);
    bool answered_early = exchange->answered_early;
    arena_free(exchange->arena);
    if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        (answered_early ? discard_input : next_request_watch)(fd);
}

Str http_request_header(const HttpRequest *request, const char *name)
{
    const Exchange *exchange = request->connection;
    return str_from(MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name));
}

Str http_request_peer(const HttpRequest *request)
{
    const Exchange *exchange = request->connection;
    const void *address =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    const struct sockaddr_in *v4 = address;
    if (v4->sin_family == AF_INET)
        return (Str){(const char *)&v4->sin_addr, sizeof v4->sin_addr};
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    Str bytes = {(const char *)v6, sizeof *v6};
    return IN6_IS_ADDR_V4MAPPED(v6) ? str_skip(bytes, sizeof *v6 - sizeof v4->sin_addr) : bytes;
}

bool http_request_is_surplus(const HttpRequest *request)
{
    const Exchange *exchange = request->connection;
    return watched_is_beyond(exchange->watched, exchange->config->max_connections);
}

bool http_request_takes_gzip(const HttpRequest *request)
{
    return ((const Exchange *)request->connection)->headers.accepts_gzip;
}

bool http_request_abandoned(const HttpRequest *request)
{
    const Exchange *exchange = request->connection;
    struct pollfd peer = {.fd = watched_fd(exchange->watched), .events = POLLRDHUP};
    return poll(&peer, 1, 0) > 0;
}
