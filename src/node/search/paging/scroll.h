/* A scroll pins its shards' views and remembers its last hit, so that each page is an ordinary
 * search after that hit. */
#pragma once
#include "node/search/search.h"

typedef struct ScrollSpec {
    SearchTarget target;
    const Json *body, *overrides; /* As for search_request_parse; they are copied. */
    int64_t keep_alive_millis;
    bool total_as_int;
} ScrollSpec;

/* Both give a page. Only one that was delivered whole, and has no failed shard, moves the scroll
 * on. Without a keep-alive (negative), the scroll is closed after this page.
 *
 * On a lone node a page has the scroll to itself until `arena` is freed. In a cluster, where the
 * node that serves a page may die, nothing is locked: of two requests for one page, one fails. */
bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena, SearchOutcome *page,
                 Error *err);
bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, bool total_as_int, Task *task,
                     Arena *arena, SearchOutcome *page, Error *err);
