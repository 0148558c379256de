/* The HTTP server. Each connection has a thread, on which the handler and its stream run. */
#pragma once
#include "base/arena.h"
#include "base/buf.h"
#include "http/tls.h"

typedef enum HttpMethod {
    HTTP_GET = 1,
    HTTP_HEAD = 2,
    HTTP_POST = 4,
    HTTP_PUT = 8,
    HTTP_DELETE = 16,
    HTTP_OTHER = 32,
} HttpMethod;

typedef struct HttpParam {
    Str name;
    Str value; /* Empty for a bare `?name`. */
} HttpParam;

/* Valid until the response has ended. */
typedef struct HttpRequest {
    HttpMethod method;
    const char *method_name;
    Str path;         /* As sent. */
    StrList segments; /* The non-empty parts of the path, each decoded. */
    struct {
        HttpParam *items;
        size_t len;
    } params; /* Decoded. */
    Str body; /* Inflated, and followed by BUF_PADDING readable bytes. */
    /* Set when the server refused the request (foreign host, too large, bad gzip, over budget).
     * The handler must answer with this error and do nothing else. */
    const Error *refusal;
    void *admitted;       /* The `state` of its HttpAdmission. */
    const void *identity; /* Likewise. */
    void *connection;
} HttpRequest;

/* Empty when absent. */
Str http_request_header(const HttpRequest *request, const char *name);
/* The client's address, as bytes: 4 for IPv4, even on an IPv6 socket, and otherwise 16. */
Str http_request_peer(const HttpRequest *request);
bool http_request_takes_gzip(const HttpRequest *request);
/* Whether the client has hung up. Safe from any thread while the handler runs. */
bool http_request_abandoned(const HttpRequest *request);

/* Whether its connection was opened beyond `max_connections`, and there are still that many. A
 * refusal by `admit` closes the connection. */
bool http_request_is_surplus(const HttpRequest *request);

typedef enum HttpChunk { HTTP_CHUNK_MORE, HTTP_CHUNK_LAST, HTTP_CHUNK_FAILED } HttpChunk;

typedef struct HttpResponse {
    int status;
    const char *content_type;
    const char *allow;             /* The Allow header, or NULL. */
    const char *const *challenges; /* WWW-Authenticate headers, NULL-terminated; or NULL. */
    const char *const *headers;    /* More names and values, in turn, likewise. */
    bool is_gzipped;               /* The body, already. */
    Buf body; /* The whole body, or the first chunk of a stream. The server frees it. */
    /* Set for a stream. Appends to `chunk`, once the socket has taken the chunk before. A failure
     * aborts the connection, so that the client cannot take the body for a whole one. */
    HttpChunk (*next)(void *state, Buf *chunk);
    bool patient; /* The client may leave the stream unread for as long as it stays connected. */
    /* How much of a stream may wait unsent in the socket before it asks for no more. 0 leaves that
     * to the kernel. */
    size_t backlog_bytes;
    /* Optional. Asked from another thread while a stream awaits its client. True aborts it. */
    bool (*is_unwanted)(void *state);
    /* Optional. Called exactly once, however the response ends, after `body` was freed. */
    void (*finish)(void *state);
    void *state;
} HttpResponse;

typedef struct HttpAdmission {
    Arena *arena;   /* Lasts until the response has ended. */
    Budget *budget; /* For the body. It starts as the server's. */
    void *state;
    const void *identity; /* Whom the credentials stand for. */
} HttpAdmission;

typedef struct HttpServerConfig {
    const char *host; /* Must be loopback, unless there is both TLS and a login. */
    int port;         /* 0 picks a free one. */
    TlsIdentity tls;  /* Empty for plain HTTP. Must outlive the server. */
    bool has_login;   /* `admit` checks credentials, so a request may name any Host. */
    size_t max_body_bytes;
    /* Further connections are surplus, and past twice as many they are closed at once. 0 for as
     * many as the descriptors allow. */
    size_t max_connections;
    int64_t
        stall_millis; /* A client that stops mid-request or mid-reply is dropped. 0: a minute. */
    bool compress;    /* Gzip large replies for clients that accept it. */
    Budget *budget;   /* Request bodies are charged here. */
    const char *const *headers; /* Names and values for every reply, in turn; NULL-terminated. */
    /* Optional. Sees a request before its body is read; a failure becomes its `refusal`. */
    bool (*admit)(void *context, const HttpRequest *request, HttpAdmission *admission, Error *err);
    void (*handle)(void *context, const HttpRequest *request, HttpResponse *response);
    void *context;
} HttpServerConfig;

typedef struct HttpServer HttpServer;

HttpServer *http_server_start(const HttpServerConfig *config, Error *err);
int http_server_port(const HttpServer *server);
/* Such as http://127.0.0.1:9200. */
const char *http_server_url(const HttpServer *server);
/* Stops accepting, and waits for running handlers. */
void http_server_stop(HttpServer *server);
