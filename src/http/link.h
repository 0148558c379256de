/* One kept-alive connection that posts requests, each at most once. Nothing here blocks but
 * http_links_wait, so one thread can drive many links. A link reads only while it is waited on,
 * which holds its server back. One thread uses a link at a time. */
#pragma once
#include "base/error.h"

typedef struct HttpLink HttpLink;

typedef struct HttpLinkConfig {
    const char *url;
    const char *const *headers; /* Whole lines for every request; NULL-terminated. */
    /* PEM, which must outlive the link. With it the URL must be https, and no other authority is
     * trusted. Without it the URL must be http on loopback. */
    Str authority;
    bool verifies_host; /* The certificate must also name the URL's host. */
} HttpLinkConfig;

typedef enum HttpIntake {
    HTTP_TAKEN,
    HTTP_LATER,   /* Reading stops, and the next wait offers the same data again. */
    HTTP_REFUSED, /* Fails the request. */
} HttpIntake;

typedef struct HttpPost {
    const char *header; /* One more whole line. Borrowed, like `body`, until the request is sent. */
    Str body;
    /* Takes each piece of the reply's body. */
    HttpIntake (*receive)(void *context, Str data);
    void *context;
} HttpPost;

typedef enum HttpLinkState {
    HTTP_LINK_IDLE, /* New, or the whole reply has arrived. */
    HTTP_LINK_SENDING,
    HTTP_LINK_RECEIVING,
    HTTP_LINK_FAILED,
} HttpLinkState;

/* Connects with the first request. */
HttpLink *http_link_create(const HttpLinkConfig *config, Error *err);
/* Hangs up. */
void http_link_free(HttpLink *link);

/* Sends as much as the socket takes. The link must be idle. */
void http_link_post(HttpLink *link, const HttpPost *post);
/* Returns once some link has moved on, or after `millis`. */
void http_links_wait(HttpLink *const *links, size_t count, int millis);

HttpLinkState http_link_state(const HttpLink *link);
/* Whether an idle link has a connection that its server has not closed. */
bool http_link_is_open(const HttpLink *link);
/* False if no byte of the request has left. */
bool http_link_may_have_sent(const HttpLink *link);
const char *http_link_failure(const HttpLink *link);
/* These two are known once the reply's body has begun. The length is 0 if it was not declared. */
Str http_link_reply_type(const HttpLink *link);
size_t http_link_reply_length(const HttpLink *link);
