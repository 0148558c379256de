/* An HTTP client for one server, which keeps its connection. One thread uses it at a time. */
#pragma once
#include "base/buf.h"

typedef struct HttpClient HttpClient;

typedef struct HttpCall {
    const char *method;
    Str target;               /* The escaped path and query, which follow the base URL. */
    const char *content_type; /* NULL when there is no body. */
    Str body;
    int64_t timeout_millis; /* 0 for none. */
    /* Optional. Takes the body of a 2xx reply as it arrives, and its failure is the call's. */
    bool (*receive)(void *context, Str data, Error *err);
    /* Optional. Asked at least once a second, and its failure is the call's. */
    bool (*goes_on)(void *context, Error *err);
    void *context;
} HttpCall;

typedef struct HttpReply {
    int status;
    Str body; /* Followed by BUF_PADDING readable bytes, and valid until the next call. */
} HttpReply;

/* Each part may be empty. */
typedef struct HttpLogin {
    Str user, password;
    Str api_key;        /* As Elasticsearch encodes one. */
    Str authority_path; /* A PEM file of authorities, to trust in place of the system's. */
} HttpLogin;

/* `base_url` is http or https, and may hold a login and a path. Loopback never uses a proxy. */
HttpClient *http_client_create(const char *base_url, Error *err);
/* For all later calls. It is copied, and wins over a login in the URL. */
bool http_client_set_login(HttpClient *client, const HttpLogin *login, Error *err);
/* For all later calls. Refuses what is no header, and one that frames or addresses a request. */
bool http_client_add_header(HttpClient *client, Str name, Str value, Error *err);
void http_client_limit_connecting(HttpClient *client, int64_t millis);
void http_client_free(HttpClient *client);
/* Fails only when no whole reply arrived. Any status is a success, and no redirect is followed. A
 * POST is sent at most once; any other call again, if it finds the kept connection closed. */
bool http_client_call(HttpClient *client, const HttpCall *call, HttpReply *reply, Error *err);
