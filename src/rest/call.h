/* One REST request as its handler sees it. The handler runs with a CPU slot. */
#pragma once
#include "base/task.h"
#include "http/server.h"
#include "node/index/indices.h"
#include "security/privilege.h"
#include "json/source_filter.h"
#include "json/writer.h"

typedef struct RestCall RestCall;

enum { REST_MAX_PATH_PARAMS = 4, REST_CHUNK_BYTES = 256 * 1024 };

struct RestCall {
    Node *node;
    const HttpRequest *request;
    Task task;
    Arena *arena; /* The task's. It lasts until the response has ended. */
    HttpParam path_params[REST_MAX_PATH_PARAMS];
    size_t path_param_count;

    bool reads_only; /* Set by a handler whose work may be cancelled once its client has left. */
    int status;      /* 200 unless the handler changes it. */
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
    /* Checked before the handler runs. A need on indices also binds every name that the handler
     * resolves: see security/warrant.h. */
    Need need;
} Route;

typedef struct RouteList {
    const Route *items;
    size_t len;
} RouteList;

#define ROUTE_LIST(name, ...)                          \
    static const Route name##_items[] = {__VA_ARGS__}; \
    const RouteList name = {name##_items, COUNT_OF(name##_items)}

/* A path or query parameter. Its `ptr` is NULL when it is absent. */
Str rest_param(const RestCall *call, const char *name);
/* A comma-separated parameter. */
StrList rest_param_list(const RestCall *call, const char *name);
/* These leave `value` as it is when the parameter is absent. */
bool rest_param_bool(const RestCall *call, const char *name, bool *value, Error *err);
bool rest_param_int(const RestCall *call, const char *name, int64_t *value, Error *err);
bool rest_param_millis(const RestCall *call, const char *name, int64_t *value, Error *err);
/* One of the NULL-terminated `choices`; `value` is its index. */
bool rest_param_choice(const RestCall *call, const char *name, const char *const *choices,
                       int *value, Error *err);
/* Applies `_source`, `_source_includes` and `_source_excludes`. True if any is present. */
bool rest_param_source(const RestCall *call, SourceFilter *filter);
#define REST_SOURCE_PARAMS "_source _source_includes _source_excludes _source_exclude_vectors"

/* Applies `ignore_unavailable`, `allow_no_indices` and `expand_wildcards`. */
bool rest_param_indices_options(const RestCall *call, IndicesOptions *options, Error *err);
#define REST_INDICES_PARAMS "ignore_unavailable allow_no_indices expand_wildcards ignore_throttled"
/* The indices that the parameter `index` names, under those options laid over `defaults`. */
bool rest_indices(RestCall *call, IndicesOptions defaults, IndexList *indices, Error *err);
/* The same, but only their metadata. */
bool rest_metadata(RestCall *call, IndicesOptions defaults, IndexMetaList *indices, Error *err);
/* A single node commits a change without waiting for any other, so these never run out. */
#define REST_TIMEOUT_PARAMS "timeout master_timeout"

/* The body, which must be a JSON object. No body reads as an empty one. */
const Json *rest_body(RestCall *call, Error *err);
/* The member `error` with its root cause, inside an open object. */
void rest_put_error(JsonWriter *out, const Error *err);
/* In ISO 8601. */
Str rest_date_text(Arena *arena, int64_t millis);
/* The reply of a change that has nothing else to say. Returns true. */
bool rest_acknowledge(RestCall *call);
/* Closes an array, and the reply that it is the last member of. Returns true. */
bool rest_end_list(RestCall *call);
/* The reply that says whether schedules or policies run. Returns true. */
bool rest_operation_mode(RestCall *call, bool is_stopped);
