#include "node/by_query/remote/feed.h"
#include "base/cpu.h"

static bool keep_hit(void *context, const ScrollHit *given, Error *err)
{
    Feed *feed = context;
    Arena *arena = feed->page_arena;
    char *source = arena_try_alloc_raw(arena, given->source.len + JSON_PADDING, "reindex", err);
    if (!source)
        return false;
    ScrollHit hit = {
        .index = arena_copy_str(arena, given->index),
        .id = arena_copy_str(arena, given->id),
        .routing = arena_copy_str(arena, given->routing),
        .source = {memcpy(source, given->source.ptr, given->source.len), given->source.len},
        .version = given->version};
    vec_push(arena, &feed->page, hit);
    return true;
}

static bool goes_on(void *feed, Error *err)
{
    return task_check(((Feed *)feed)->task, err);
}

static void close_scroll(void *scroll)
{
    bool held = cpu_pause();
    scroll_close(scroll);
    cpu_resume(held);
}

Feed *feed_create(const RemoteSource *source, Str indices, const Settings *settings, Arena *arena,
                  Error *err)
{
    HttpClient *client = remote_origin_connect(&source->origin, settings, arena, err);
    if (!client)
        return NULL;
    Feed *feed = arena_new(arena, Feed);
    *feed = (Feed){.source = source,
                   .indices = indices,
                   .scroll = {.client = client,
                              .take = keep_hit,
                              .goes_on = goes_on,
                              .context = feed,
                              .silence_millis = source->origin.silence_millis,
                              .keep_alive_millis = source->keep_alive_millis},
                   .page_arena = arena_create_child(arena)};
    arena_defer(arena, close_scroll, &feed->scroll);
    return feed;
}

bool feed_fill(Feed *feed, Task *task, Error *err)
{
    Scroll *scroll = &feed->scroll;
    if (feed->used < feed->page.len || (scroll->has_total && !scroll_has_more(scroll)))
        return true;
    arena_reset(feed->page_arena);
    memset(&feed->page, 0, sizeof feed->page);
    feed->used = 0;
    feed->task = task;
    scroll->budget = &task->budget;
    bool held = cpu_pause();
    bool ok = scroll->has_total ? scroll_next(scroll, err)
                                : scroll_start(scroll, feed->indices, feed->source->search, err);
    cpu_resume(held);
    if (ok || err->kind == ERR_CANCELLED || err->kind == ERR_BREAKER)
        return ok;
    Error cause = *err;
    return error_set(err, cause.kind == ERR_IO ? ERR_UNAVAILABLE : cause.kind,
                     "cannot read from the remote [%s]: %s", feed->source->origin.url.ptr,
                     cause.reason);
}
