/* Reaches an asynchronous search by its id, on whichever node has it. */
#pragma once
#include "node/transport/transport.h"

typedef enum AsyncVerb { ASYNC_GET, ASYNC_STATUS, ASYNC_DELETE } AsyncVerb;

typedef struct AsyncAccess {
    Str id;
    AsyncVerb verb;
    int64_t keep_alive_millis; /* Counts only if positive, as does the next. */
    int64_t wait_millis;
    bool names_key_style, typed_keys;
} AsyncAccess;

/* `reply` is JSON, or empty for a deletion. */
bool async_search_access(Node *node, AsyncAccess access, Task *task, int *status, Str *reply,
                         Error *err);

extern const PeerAction async_access_action;
