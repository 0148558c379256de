/* The asynchronous searches that were submitted to this node, with their latest results. They live
 * in memory, on a budget, until they expire or are deleted. Safe from any thread. */
#pragma once
#include "base/random.h"
#include "base/settings.h"
#include "base/task.h"
#include "json/writer.h"

typedef struct Node Node;
typedef struct AsyncStore AsyncStore;
typedef struct AsyncSearch AsyncSearch;

extern const Setting setting_async_response_size, setting_async_total_size;

/* An id is that of the node, and as many random characters. */
enum { ASYNC_ID_LEN = 2 * UUID_LEN };

AsyncStore *async_store_create(Node *node);
/* No search may be running, or held. */
void async_store_free(AsyncStore *store);

/* Both hold the search until `arena` goes. Only the caller who added it can find it. */
AsyncSearch *async_search_add(AsyncStore *store, int64_t keep_alive_millis, Arena *arena,
                              Error *err);
AsyncSearch *async_search_find(AsyncStore *store, Str id, Arena *arena, Error *err);
void async_search_hold(AsyncSearch *search, Arena *arena);

/* Refuses a caller who has since lost a privilege or an alias that its result may rest on. */
bool async_search_check_readable(const AsyncSearch *search, Arena *scratch, Error *err);
void async_search_keep(AsyncSearch *search, int64_t keep_alive_millis);
/* It can no longer be found, and should stop. */
void async_search_drop(AsyncSearch *search);
bool async_search_is_dropped(const AsyncSearch *search);

/* The texts are members of an object, without its braces. */
typedef struct AsyncResult {
    Str full;    /* `response`, and perhaps `error`. */
    Str summary; /* `_shards`, and perhaps `_clusters`. */
    bool is_partial, has_typed_keys;
    int status; /* 0 while it runs. */
} AsyncResult;

/* Replaces the result with a copy of this one, unless the budget refuses. It never refuses a
 * failure, which is small and must be told. */
bool async_search_publish(AsyncSearch *search, const AsyncResult *result, Error *err);
/* Returns once it has ended or been dropped, or after `millis`. Gives up the CPU slot meanwhile. */
bool async_search_await(AsyncSearch *search, int64_t millis, Task *waiter, Error *err);

/* A search at one moment. */
typedef struct AsyncView {
    Str id;
    int64_t start_millis, expiration_millis, completion_millis;
    AsyncResult result;
} AsyncView;

/* Valid until `arena` goes. A result must have been published. */
AsyncView async_search_view(AsyncSearch *search, Arena *arena);
/* The reply of a get, or else of a status request. Returns its HTTP status. */
int async_view_write(const AsyncView *view, bool in_full, JsonWriter *out);
