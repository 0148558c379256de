#include "node/search/scroll.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/units.h"
#include "node/node.h"
#include "node/search/lookups.h"
#include <inttypes.h>

enum { NANOS_PER_SECOND = 1000000000 };

typedef struct Scroll {
    _Atomic uint32_t references;
    Arena *arena;
    char id[UUID_LEN + 1];
    SearchRequest request;
    Snapshot snapshot;
    int64_t now_millis;

    /* Under the registry's lock. */
    bool busy;
    int64_t expiry_nanos;

    /* For the request that made it busy. */
    int64_t total;
    Hit last;
    Arena *last_arena; /* NULL before the first hit. */
} Scroll;

struct Scrolls {
    int64_t limit, max_keep_alive_millis;
    pthread_mutex_t lock;
    pthread_cond_t expiry_changed, became_idle;
    int64_t next_expiry_nanos;
    VEC(Scroll *) open;
    bool stopping;
    pthread_t reaper;
};

static void scroll_release(void *subject)
{
    Scroll *scroll = subject;
    if (atomic_fetch_sub(&scroll->references, 1) == 1)
        arena_free(scroll->arena);
}

/* Closes the scrolls that `chosen` picks, and returns the number of their shards. */
static size_t close_where(Scrolls *scrolls, bool (*chosen)(const Scroll *, const void *),
                          const void *context)
{
    VEC(Scroll *) closed = {0};
    size_t kept = 0, shards = 0;
    pthread_mutex_lock(&scrolls->lock);
    VEC_FOR_EACH(scroll, &scrolls->open) {
        if (chosen(*scroll, context))
            vec_push(NULL, &closed, *scroll);
        else
            scrolls->open.items[kept++] = *scroll;
    }
    scrolls->open.len = kept;
    pthread_mutex_unlock(&scrolls->lock);
    VEC_FOR_EACH(scroll, &closed) {
        shards += (*scroll)->snapshot.len;
        scroll_release(*scroll);
    }
    free(closed.items);
    return shards;
}

static bool has_expired(const Scroll *scroll, const void *now_nanos)
{
    return !scroll->busy && scroll->expiry_nanos <= *(const int64_t *)now_nanos;
}

static bool has_id(const Scroll *scroll, const void *id)
{
    return str_is(*(const Str *)id, "_all") || str_is(*(const Str *)id, scroll->id);
}

static bool reads_index(const Scroll *scroll, const void *uuid)
{
    VEC_FOR_EACH(shard, &scroll->snapshot) {
        if (str_equals(shard->meta->uuid, *(const Str *)uuid))
            return true;
    }
    return false;
}

static void *reap(void *subject)
{
    Scrolls *scrolls = subject;
    for (bool stopping = false; !stopping;) {
        int64_t now = clock_nanos();
        close_where(scrolls, has_expired, &now);
        pthread_mutex_lock(&scrolls->lock);
        int64_t next = INT64_MAX;
        VEC_FOR_EACH(scroll, &scrolls->open)
            next = (*scroll)->busy ? next : MIN(next, (*scroll)->expiry_nanos);
        scrolls->next_expiry_nanos = next;
        struct timespec until = {next / NANOS_PER_SECOND, next % NANOS_PER_SECOND};
        if (!scrolls->stopping)
            pthread_cond_timedwait(&scrolls->expiry_changed, &scrolls->lock, &until);
        stopping = scrolls->stopping;
        pthread_mutex_unlock(&scrolls->lock);
    }
    return NULL;
}

Scrolls *scrolls_start(const Settings *node_settings)
{
    Scrolls *scrolls = memory_new(Scrolls);
    scrolls->limit = setting_int(&setting_max_scrolls, node_settings);
    scrolls->max_keep_alive_millis =
        MIN(setting_int(&setting_max_keep_alive, node_settings), INT64_MAX / NANOS_PER_MILLI / 2);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&scrolls->lock, NULL);
    pthread_cond_init(&scrolls->expiry_changed, &monotonic);
    pthread_cond_init(&scrolls->became_idle, NULL);
    pthread_condattr_destroy(&monotonic);
    if (pthread_create(&scrolls->reaper, NULL, reap, scrolls) != 0)
        abort();
    return scrolls;
}

void scrolls_stop(Scrolls *scrolls)
{
    pthread_mutex_lock(&scrolls->lock);
    scrolls->stopping = true;
    pthread_cond_signal(&scrolls->expiry_changed);
    pthread_mutex_unlock(&scrolls->lock);
    pthread_join(scrolls->reaper, NULL);
    close_where(scrolls, has_id, &STR("_all"));
    pthread_cond_destroy(&scrolls->expiry_changed);
    pthread_cond_destroy(&scrolls->became_idle);
    pthread_mutex_destroy(&scrolls->lock);
    free(scrolls->open.items);
    free(scrolls);
}

static bool check_id(Str id, Error *err)
{
    return id.len == UUID_LEN || error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot parse scroll id");
}

bool scrolls_close(Scrolls *scrolls, Str id, size_t *freed, Error *err)
{
    if (!str_is(id, "_all") && !check_id(id, err))
        return false;
    *freed += close_where(scrolls, has_id, &id);
    return true;
}

void scrolls_drop_index(Scrolls *scrolls, Str uuid)
{
    close_where(scrolls, reads_index, &uuid);
}

static bool check_keep_alive(const Scrolls *scrolls, int64_t millis, Error *err)
{
    return millis <= scrolls->max_keep_alive_millis ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Keep alive for request (%s) is too large. It must be less than (%s). This "
                     "limit can be set by changing the [%s] cluster level setting.",
                     units_format_millis(millis).text,
                     units_format_millis(scrolls->max_keep_alive_millis).text,
                     setting_max_keep_alive.name);
}

/* Waits for the scroll's running page, and makes it busy. NULL if it is not open. */
static Scroll *claim(Scrolls *scrolls, Str id, Arena *arena)
{
    Scroll *found = NULL;
    bool held = cpu_pause();
    pthread_mutex_lock(&scrolls->lock);
    VEC_FOR_EACH(scroll, &scrolls->open)
        found = str_is(id, (*scroll)->id) ? *scroll : found;
    if (found) {
        atomic_fetch_add(&found->references, 1);
        arena_defer(arena, scroll_release, found);
        while (found->busy)
            pthread_cond_wait(&scrolls->became_idle, &scrolls->lock);
        found->busy = true;
    }
    pthread_mutex_unlock(&scrolls->lock);
    cpu_resume(held);
    return found;
}

static void unclaim(Scrolls *scrolls, Scroll *scroll, int64_t keep_alive_millis)
{
    if (keep_alive_millis < 0)
        close_where(scrolls, has_id, &(Str){scroll->id, UUID_LEN});
    pthread_mutex_lock(&scrolls->lock);
    scroll->busy = false;
    scroll->expiry_nanos = clock_nanos() + keep_alive_millis * NANOS_PER_MILLI;
    if (scroll->expiry_nanos < scrolls->next_expiry_nanos)
        pthread_cond_signal(&scrolls->expiry_changed);
    pthread_cond_broadcast(&scrolls->became_idle);
    pthread_mutex_unlock(&scrolls->lock);
}

static void remember_last(Scroll *scroll, const Hit *hit)
{
    if (scroll->last_arena)
        arena_reset(scroll->last_arena);
    else
        scroll->last_arena = arena_create_child(scroll->arena);
    size_t count = scroll->request.sort.len;
    SortValue *values = arena_copy(scroll->last_arena, hit->values, count * sizeof(SortValue));
    for (size_t i = 0; i < count; i++)
        values[i].term = arena_copy_str(scroll->last_arena, values[i].term);
    scroll->last = *hit;
    scroll->last.values = values;
}

static bool next_page(Node *node, Scroll *scroll, bool first, Task *task, Arena *arena,
                      SearchOutcome *page, Error *err)
{
    SearchRequest later = scroll->request;
    later.aggs = NULL;
    later.count_up_to = TOTAL_UNTRACKED;
    SearchScope scope = {
        .request = first ? &scroll->request : &later,
        .max_buckets = node->max_buckets,
        .scrolling = true,
        .after = scroll->last_arena ? &scroll->last : NULL,
    };
    if (!node_search(&scroll->snapshot, &scope, scroll->now_millis, task, arena, page, err))
        return false;
    if (first)
        scroll->total = page->partial.total;
    page->partial.total = scroll->total;
    page->request = &scroll->request;
    page->scroll_id = (Str){scroll->id, UUID_LEN};
    if (page->partial.hits.len && page->partial.failures.len == 0)
        remember_last(scroll, &page->partial.hits.items[page->partial.hits.len - 1]);
    return true;
}

static const char *request_fault(const SearchRequest *request)
{
    if (request->count_given && request->count_up_to != TOTAL_EXACT)
        return "disabling [track_total_hits] is not allowed in a scroll context";
    if (request->from > 0)
        return "using [from] is not allowed in a scroll context";
    if (request->size == 0)
        return "[size] cannot be [0] in a scroll context";
    return request->search_after ? "[search_after] cannot be used in a scroll context" : NULL;
}

static bool parse_request(Scroll *scroll, const ScrollSpec *spec, Error *err)
{
    const Json *body = json_parse(scroll->arena, spec->body->text, err);
    const Json *overrides =
        body && spec->overrides ? json_parse(scroll->arena, spec->overrides->text, err) : NULL;
    if (!body || (spec->overrides && !overrides) ||
        !search_request_parse(scroll->arena, body, overrides, &scroll->request, err))
        return false;
    const char *fault = request_fault(&scroll->request);
    scroll->request.count_up_to = TOTAL_EXACT;
    /* A page cut short would move the scroll past documents that it never saw. */
    scroll->request.timeout_millis = -1;
    return !fault || error_set(err, ERR_VALIDATION, "Validation Failed: 1: %s;", fault);
}

static bool enlist(Scrolls *scrolls, Scroll *scroll, Error *err)
{
    pthread_mutex_lock(&scrolls->lock);
    bool has_room = (int64_t)scrolls->open.len < scrolls->limit;
    if (has_room) {
        atomic_fetch_add(&scroll->references, 1);
        vec_push(NULL, &scrolls->open, scroll);
    }
    pthread_mutex_unlock(&scrolls->lock);
    return has_room ||
           error_set(
               err, ERR_REJECTED,
               "Trying to create too many scroll contexts. Must be less than or equal to: [%" PRId64
               "]. This limit can be set by changing the [%s] setting.",
               scrolls->limit, setting_max_scrolls.name);
}

bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena, SearchOutcome *page,
                 Error *err)
{
    Scrolls *scrolls = node->scrolls;
    Arena *own = arena_create(&node->request_budget);
    Scroll *scroll = arena_new(own, Scroll);
    *scroll =
        (Scroll){.references = 1, .arena = own, .busy = true, .now_millis = clock_epoch_millis()};
    arena_defer(arena, scroll_release, scroll);
    random_uuid(scroll->id);
    if (!check_keep_alive(scrolls, spec->keep_alive_millis, err) ||
        !parse_request(scroll, spec, err))
        return false;
    scroll->snapshot = snapshot_take(spec->indices, spec->routing, own);
    if (!lookups_fetch(node, &scroll->request.lookups, &scroll->snapshot, task, own, err) ||
        !enlist(scrolls, scroll, err))
        return false;
    bool ok = next_page(node, scroll, true, task, arena, page, err);
    VEC_FOR_EACH(shard, &scroll->snapshot)
        shard->stats = NULL;
    unclaim(scrolls, scroll, ok && page->partial.failures.len == 0 ? spec->keep_alive_millis : -1);
    return ok;
}

bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, Task *task, Arena *arena,
                     SearchOutcome *page, Error *err)
{
    if (!check_id(id, err) || !check_keep_alive(node->scrolls, keep_alive_millis, err))
        return false;
    Scroll *scroll = claim(node->scrolls, id, arena);
    if (!scroll)
        return error_set(err, ERR_CONTEXT_MISSING, "No search context found for id [%.*s]",
                         STR_ARG(id));
    bool ok = next_page(node, scroll, false, task, arena, page, err);
    unclaim(node->scrolls, scroll, keep_alive_millis);
    return ok;
}
