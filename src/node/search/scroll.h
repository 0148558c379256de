/* Open scrolls. A scroll pins its shards' views and remembers its last hit, so that each page is an
 * ordinary search after that hit. Safe from any thread. */
#pragma once
#include "node/search/search.h"

typedef struct Scrolls Scrolls;

/* Starts the thread that closes expired scrolls. */
Scrolls *scrolls_start(const Settings *node_settings);
void scrolls_stop(Scrolls *scrolls);

typedef struct ScrollSpec {
    IndexList indices;
    StrList routing;
    const Json *body, *overrides; /* As for search_request_parse; they are copied. */
    int64_t keep_alive_millis;
} ScrollSpec;

/* Both give a page, whose views `arena` holds. Without a keep-alive (negative), the scroll is
 * closed after this page. A page with a failed shard does not move the scroll on. */
bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena, SearchOutcome *page,
                 Error *err);
bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, Task *task, Arena *arena,
                     SearchOutcome *page, Error *err);

/* Closes one scroll, or all for `_all`, and adds their shards to `freed`. */
bool scrolls_close(Scrolls *scrolls, Str id, size_t *freed, Error *err);
void scrolls_drop_index(Scrolls *scrolls, Str uuid);
