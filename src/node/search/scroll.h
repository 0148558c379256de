/* A scroll pins its shards' views and remembers its last hit, so that each page is an ordinary
 * search after that hit. */
#pragma once
#include "node/search/search.h"

typedef struct ScrollSpec {
    SearchTarget target;
    const Json *body, *overrides; /* As for search_request_parse; they are copied. */
    int64_t keep_alive_millis;
} ScrollSpec;

/* Both give a page, which has the scroll to itself until `arena` is freed. Only a page that was
 * `delivered` whole, and has no failed shard, moves the scroll on. Without a keep-alive (negative),
 * the scroll is closed after this page. */
bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena, SearchOutcome *page,
                 Error *err);
bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, Task *task, Arena *arena,
                     SearchOutcome *page, Error *err);
