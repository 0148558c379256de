/* The hits of a reindex from a remote. It holds one page, which batches use up. */
#pragma once
#include "base/task.h"
#include "base/vec.h"
#include "http/scroll/scroll.h"
#include "node/by_query/remote/origin.h"

typedef struct RemoteSource {
    RemoteOrigin origin;
    Str search; /* The body to send, which only the remote has to understand. */
    int64_t keep_alive_millis;
} RemoteSource;

typedef struct Feed {
    const RemoteSource *source;
    Str indices;
    Scroll scroll;
    Task *task; /* Of the batch that is reading. */
    Arena *page_arena;
    VEC(ScrollHit) page;
    size_t used; /* Hits of the page. */
} Feed;

/* Calls nobody yet. It lives in `arena`, and freeing that closes the remote's scroll. */
Feed *feed_create(const RemoteSource *source, Str indices, const Settings *settings, Arena *arena,
                  Error *err);
/* Reads the next page if the present one is used up. */
bool feed_fill(Feed *feed, Task *task, Error *err);
