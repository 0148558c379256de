/* One REST request as its handler sees it. The handler runs with a CPU slot. */
#pragma once
#include "base/task.h"
#include "fetch/source_filter.h"
#include "http/server.h"
#include "json/writer.h"

typedef struct Node Node;
typedef struct RestCall RestCall;

enum { REST_MAX_PATH_PARAMS = 4, REST_CHUNK_BYTES = 256 * 1024 };

struct RestCall {
    Node *node;
    const HttpRequest *request;
    Task task;
    Arena *arena; /* The task's. It lasts until the response has ended. */
    HttpParam path_params[REST_MAX_PATH_PARAMS];
    size_t path_param_count;

    int status; /* 200 unless the handler changes it. */
    JsonWriter out;
    bool plain_text; /* `out.buf` holds text, not JSON. */
    /* A handler whose reply may be large sets this instead of writing it all. Each call writes
     * about REST_CHUNK_BYTES more to `out`, and sets `done` with the last of it. The first call is
     * made before any byte is sent, so its failure still has its true status. */
    bool (*produce)(RestCall *call, void *state, bool *done, Error *err);
    void *produce_state;
};

/* On failure, what was written to `out` is dropped and the error is sent. */
typedef bool (*RestHandler)(RestCall *call, Error *err);

typedef enum RestBody { BODY_NONE, BODY_OPTIONAL, BODY_REQUIRED } RestBody;

typedef struct Route {
    unsigned methods;    /* HttpMethod bits. */
    const char *pattern; /* Such as `/{index}/_doc/{id}`. Literal segments win over parameters. */
    RestHandler handler;
    RestBody body;
    /* The query parameters it takes, space-separated. Any other, but for the common ones such as
     * `pretty`, is refused before the handler runs. */
    const char *params;
} Route;

typedef struct RouteList {
    const Route *items;
    size_t len;
} RouteList;

/* A path or query parameter. Its `ptr` is NULL when it is absent. */
Str rest_param(const RestCall *call, const char *name);
/* A comma-separated parameter. */
StrList rest_param_list(const RestCall *call, const char *name);
/* These leave `value` as it is when the parameter is absent. */
bool rest_param_bool(const RestCall *call, const char *name, bool *value, Error *err);
bool rest_param_int(const RestCall *call, const char *name, int64_t *value, Error *err);
bool rest_param_millis(const RestCall *call, const char *name, int64_t *value, Error *err);
/* Applies `_source`, `_source_includes` and `_source_excludes`. True if any is present. */
bool rest_param_source(const RestCall *call, SourceFilter *filter);
#define REST_SOURCE_PARAMS "_source _source_includes _source_excludes _source_exclude_vectors"

/* The body, which must be a JSON object. No body reads as an empty one. */
const Json *rest_body(RestCall *call, Error *err);
/* The member `error` with its root cause, inside an open object. */
void rest_put_error(JsonWriter *out, const Error *err);
