#include "node/async/store.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/wait.h"
#include "node/node.h"
#include "security/loans.h"
#include "security/warrant.h"
#include <glib.h>

enum { REAP_MILLIS = 1000, POLL_MILLIS = 20, HTTP_OK = 200 };

#define LONGEST_WAIT_MILLIS (INT64_C(1) << 42) /* Over a century, and safe to add to any time. */
#define LABEL "<async_search>"

const Setting setting_async_response_size = {.name = "search.max_async_search_response_size",
                                             .type = SETTING_BYTES,
                                             .fallback = "10mb",
                                             .max = INT32_MAX,
                                             .flags = SETTING_DYNAMIC};
const Setting setting_async_total_size = {.name = "search.max_async_search_total_size",
                                          .type = SETTING_BYTES,
                                          .fallback = "10%",
                                          .min = 1,
                                          .flags = SETTING_DYNAMIC};

/* Immutable, and counted by reference, so that a large one is read without a lock. */
typedef struct Published {
    _Atomic unsigned references;
    Budget *budget;
    size_t size;
    AsyncResult result;
    char text[];
} Published;

struct AsyncSearch {
    AsyncStore *store;
    _Atomic unsigned references;
    _Atomic bool is_dropped;
    Arena *arena; /* Holds the next two. NULL with no login. */
    const Caller *maker;
    Loans loans;
    char id[ASYNC_ID_LEN + 1];
    /* Under the store's lock. */
    int64_t start_millis, expiration_millis, completion_millis;
    Published *published;
};

struct AsyncStore {
    Node *node;
    Budget budget;
    Errands reaping;
    pthread_mutex_t lock;
    pthread_cond_t ended, stopped;
    GHashTable *by_id;               /* Holds each. */
    int64_t first_expiration_millis; /* None expires earlier. */
    bool has_reaper, is_stopping;
};

static void release_published(void *subject)
{
    Published *published = subject;
    if (!published || --published->references > 0)
        return;
    budget_release(published->budget, published->size);
    free(published);
}

static void release_search(void *subject)
{
    AsyncSearch *search = subject;
    if (--search->references > 0)
        return;
    release_published(search->published);
    arena_free(search->arena);
    budget_release(&search->store->budget, sizeof *search);
    free(search);
}

static void unlist(void *subject)
{
    ((AsyncSearch *)subject)->is_dropped = true;
    release_search(subject);
}

AsyncStore *async_store_create(Node *node)
{
    AsyncStore *store = arena_new(node->arena, AsyncStore);
    *store = (AsyncStore){.node = node,
                          .reaping = ERRANDS_INIT,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, unlist)};
    timed_condition_init(&store->ended);
    timed_condition_init(&store->stopped);
    budget_init(&store->budget, "async_search", 0, &node->total_budget);
    return store;
}

void async_store_free(AsyncStore *store)
{
    pthread_mutex_lock(&store->lock);
    store->is_stopping = true;
    pthread_cond_signal(&store->stopped);
    pthread_mutex_unlock(&store->lock);
    errands_await(&store->reaping);
    g_hash_table_destroy(store->by_id);
    pthread_cond_destroy(&store->ended);
    pthread_cond_destroy(&store->stopped);
    pthread_mutex_destroy(&store->lock);
}

static gboolean has_expired(void *id UNUSED, void *subject, void *now)
{
    const AsyncSearch *search = subject;
    int64_t *first = &search->store->first_expiration_millis;
    if (search->expiration_millis <= *(int64_t *)now)
        return true;
    *first = MIN(*first, search->expiration_millis);
    return false;
}

static void reap(void *subject)
{
    AsyncStore *store = subject;
    pthread_mutex_lock(&store->lock);
    while (!store->is_stopping && g_hash_table_size(store->by_id) > 0) {
        timed_condition_wait(&store->stopped, &store->lock, clock_millis() + REAP_MILLIS);
        int64_t now = clock_epoch_millis();
        if (now < store->first_expiration_millis)
            continue;
        store->first_expiration_millis = INT64_MAX;
        g_hash_table_foreach_remove(store->by_id, has_expired, &now);
    }
    store->has_reaper = false;
    pthread_mutex_unlock(&store->lock);
}

static bool reserve(AsyncStore *store, size_t bytes, Error *err)
{
    store->budget.limit = node_setting_share(store->node, &setting_async_total_size);
    return budget_reserve(&store->budget, bytes, LABEL, err);
}

static void keep_locked(AsyncSearch *search, int64_t now, int64_t keep_alive_millis)
{
    AsyncStore *store = search->store;
    search->expiration_millis = now + MIN(keep_alive_millis, LONGEST_WAIT_MILLIS);
    store->first_expiration_millis = MIN(store->first_expiration_millis, search->expiration_millis);
}

void async_search_hold(AsyncSearch *search, Arena *arena)
{
    search->references++;
    arena_defer(arena, release_search, search);
}

/* Its look-ups may read any index, so the loans are those on all. */
static void note_maker(AsyncSearch *search, Arena *scratch)
{
    if (!warrant_now().caller)
        return;
    search->arena = arena_create(&search->store->budget);
    search->maker = caller_hold(warrant_now().caller, search->arena);
    const ClusterState *state = cluster_state(search->store->node->cluster, scratch);
    VEC_FOR_EACH(meta, state)
        loans_add(&search->loans, search->maker, state, (*meta)->name, search->arena);
}

AsyncSearch *async_search_add(AsyncStore *store, int64_t keep_alive_millis, Arena *arena,
                              Error *err)
{
    if (!reserve(store, sizeof(AsyncSearch), err))
        return NULL;
    AsyncSearch *search = memory_new(AsyncSearch);
    *search = (AsyncSearch){.store = store, .references = 1, .start_millis = clock_epoch_millis()};
    note_maker(search, arena);
    memcpy(search->id, store->node->id, UUID_LEN);
    random_uuid(search->id + UUID_LEN);
    async_search_hold(search, arena);
    pthread_mutex_lock(&store->lock);
    keep_locked(search, search->start_millis, keep_alive_millis);
    g_hash_table_insert(store->by_id, search->id, search);
    if (!store->has_reaper)
        errand_start(&store->reaping, reap, store);
    store->has_reaper = true;
    pthread_mutex_unlock(&store->lock);
    return search;
}

AsyncSearch *async_search_find(AsyncStore *store, Str id, Arena *arena, Error *err)
{
    const char *key = arena_copy_str(arena, id).ptr;
    pthread_mutex_lock(&store->lock);
    AsyncSearch *search = g_hash_table_lookup(store->by_id, key);
    if (search && search->published && search->expiration_millis > clock_epoch_millis() &&
        warrant_owns(search->maker))
        async_search_hold(search, arena);
    else
        search = NULL;
    pthread_mutex_unlock(&store->lock);
    if (!search)
        error_set(err, ERR_NOT_FOUND, "%s", key);
    return search;
}

bool async_search_check_readable(const AsyncSearch *search, Arena *scratch, Error *err)
{
    const Caller *caller = warrant_now().caller;
    return authorize_as_before(caller, search->maker, err) &&
           loans_check(&search->loans, caller, cluster_state(search->store->node->cluster, scratch),
                       err);
}

void async_search_keep(AsyncSearch *search, int64_t keep_alive_millis)
{
    pthread_mutex_lock(&search->store->lock);
    keep_locked(search, clock_epoch_millis(), keep_alive_millis);
    pthread_mutex_unlock(&search->store->lock);
}

void async_search_drop(AsyncSearch *search)
{
    pthread_mutex_lock(&search->store->lock);
    g_hash_table_remove(search->store->by_id, search->id);
    pthread_mutex_unlock(&search->store->lock);
}

bool async_search_is_dropped(const AsyncSearch *search)
{
    return search->is_dropped;
}

bool async_search_publish(AsyncSearch *search, const AsyncResult *result, Error *err)
{
    AsyncStore *store = search->store;
    size_t size = sizeof(Published) + result->full.len + result->summary.len;
    if (result->status > HTTP_OK)
        budget_charge(&store->budget, size);
    else if (!reserve(store, size, err))
        return false;
    Published *published = memory_alloc(size), *former;
    *published = (Published){1, &store->budget, size, *result};
    char *full = published->text, *summary = full + result->full.len;
    published->result.full.ptr = memcpy(full, result->full.ptr, result->full.len);
    published->result.summary.ptr = memcpy(summary, result->summary.ptr, result->summary.len);
    pthread_mutex_lock(&store->lock);
    former = search->published;
    search->published = published;
    if (result->status) {
        search->completion_millis = MAX(clock_epoch_millis(), search->start_millis);
        pthread_cond_broadcast(&store->ended);
    }
    pthread_mutex_unlock(&store->lock);
    release_published(former);
    return true;
}

/* Waits a little. Returns whether there is reason to wait more. */
static bool linger(AsyncSearch *search, int64_t until_millis)
{
    AsyncStore *store = search->store;
    pthread_mutex_lock(&store->lock);
    if (!search->completion_millis)
        timed_condition_wait(&store->ended, &store->lock,
                             MIN(until_millis, clock_millis() + POLL_MILLIS));
    bool is_running = !search->completion_millis;
    pthread_mutex_unlock(&store->lock);
    return is_running && !search->is_dropped && clock_millis() < until_millis;
}

bool async_search_await(AsyncSearch *search, int64_t millis, Task *waiter, Error *err)
{
    if (millis <= 0)
        return true;
    int64_t until = clock_millis() + MIN(millis, LONGEST_WAIT_MILLIS);
    bool held = cpu_pause(), ok = true;
    while (ok && linger(search, until))
        ok = task_check(waiter, err);
    cpu_resume(held);
    return ok;
}

AsyncView async_search_view(AsyncSearch *search, Arena *arena)
{
    pthread_mutex_lock(&search->store->lock);
    Published *published = search->published;
    published->references++;
    AsyncView view = {str_from(search->id), search->start_millis, search->expiration_millis,
                      search->completion_millis, published->result};
    pthread_mutex_unlock(&search->store->lock);
    arena_defer(arena, release_published, published);
    return view;
}

int async_view_write(const AsyncView *view, bool in_full, JsonWriter *out)
{
    const AsyncResult *result = &view->result;
    json_begin_object(out);
    if (view->id.len)
        json_put_string(out, "id", view->id);
    json_put_bool(out, "is_partial", result->is_partial);
    json_put_bool(out, "is_running", result->status == 0);
    json_put_int(out, "start_time_in_millis", view->start_millis);
    json_put_int(out, "expiration_time_in_millis", view->expiration_millis);
    if (result->status)
        json_put_int(out, "completion_time_in_millis", view->completion_millis);
    json_raw(out, in_full ? result->full : result->summary);
    if (result->status && !in_full)
        json_put_int(out, "completion_status", result->status);
    json_end_object(out);
    return in_full && result->status ? result->status : HTTP_OK;
}
