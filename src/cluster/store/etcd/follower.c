/* Follows etcd by a watch on one member, and hands each change to the mirror and then the watcher.
 * A silent watch proves nothing, so the member is asked now and then what it should have sent. */
#include "base/log.h"
#include "base/memory.h"
#include "base/wait.h"
#include "cluster/keys.h"
#include "cluster/store/etcd/admission.h"
#include "cluster/store/etcd/internal.h"
#include "cluster/store/etcd/protocol/request.h"
#include <stdio.h>

enum {
    QUIET_MILLIS = 400,
    PROBE_MILLIS = 600,
    PROBE_MAX_MILLIS = 10000,
    SEARCH_MILLIS = 3000,
    WHOLE_MILLIS = 30000,
    RETRY_MILLIS = 100,
};

struct EtcdFollower {
    EtcdStore *store;
    EtcdLink link;
    Mirror *mirror;
    bool mirror_fails;
    StoreWatcher watcher;
    void *context;
    pthread_t thread;
    Arena *scratch;
    StoreNews first_news; /* In `scratch`, until the start. */

    Arena *arena;
    Position seen;
    int64_t key_count;
    Witness witness;
    bool needs_whole;
    int64_t probe_millis; /* Grows while etcd is too slow for any watch to start. */
};

typedef struct Watch {
    HttpTransfer *transfer;
    size_t scanned; /* Of what it has received, these bytes hold no line end. */
    bool is_created;
    int64_t cleared; /* Up to this revision, it is known to have sent all there is. */
    bool owes;       /* The last probe found changes that it had not sent. */
} Watch;

static void note_receipt(EtcdFollower *follower, Str writer, int64_t revision)
{
    position_note_receipt(&follower->seen, writer, revision, follower->arena);
    Witness witness = {.revision = revision};
    int len =
        snprintf(witness.key, sizeof witness.key, "%s%.*s", RECEIPTS_FOLDER.ptr, STR_ARG(writer));
    if (revision > follower->witness.revision && len < (int)sizeof witness.key)
        follower->witness = witness;
}

static StoreEntry entry_of(const EtcdRecord *record, Str key)
{
    return (StoreEntry){key, record->value, record->revision, record->is_leased};
}

static StoreNews take_contents(EtcdFollower *follower, const Contents *contents)
{
    StoreNews news = {.revision = contents->position.revision, .is_whole = true};
    VEC_FOR_EACH(record, &contents->keys)
        vec_push(follower->scratch, &news.entries, entry_of(record, record->key));
    VEC_FOR_EACH(receipt, &contents->position.receipts)
        note_receipt(follower, receipt->key, *(int64_t *)receipt->value);
    follower->seen.epoch = contents->position.epoch;
    follower->seen.revision = news.revision;
    follower->key_count = contents->key_count;
    mirror_note(follower->mirror, &news);
    return news;
}

bool etcd_follower_save(EtcdFollower *follower, Error *err)
{
    return mirror_save(follower->mirror, &follower->seen, err);
}

/* A node with a full disk must still hear that an index was deleted, so a failure stops nothing. */
static void update_mirror(EtcdFollower *follower)
{
    Error err;
    if (!mirror_is_behind(follower->mirror))
        return;
    bool ok = etcd_follower_save(follower, &err);
    if (!ok && !follower->mirror_fails)
        log_error("this node's copy of the cluster's metadata falls behind: %s", err.reason);
    if (ok && follower->mirror_fails)
        log_info("this node's copy of the cluster's metadata is up to date again");
    follower->mirror_fails = !ok;
}

static void publish(EtcdFollower *follower, int64_t *progress)
{
    EtcdStore *store = follower->store;
    pthread_mutex_lock(&store->lock);
    *progress = follower->seen.revision;
    store->witness = follower->witness;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
}

static void deliver(EtcdFollower *follower, const StoreNews *news)
{
    update_mirror(follower);
    publish(follower, &follower->store->mirrored);
    follower->watcher(follower->context, news);
    publish(follower, &follower->store->delivered);
}

static void halt(EtcdFollower *follower, const Error *why)
{
    EtcdStore *store = follower->store;
    Error ignored; /* Recovery then knows that this folder is ahead of etcd. */
    etcd_follower_save(follower, &ignored);
    log_error("the cluster has halted: %s", why->reason);
    pthread_mutex_lock(&store->lock);
    error_set(&store->halt, ERR_NO_LEADER, "%s", why->reason);
    store->has_halted = true;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    link_interrupt(&follower->link);
}

static bool is_unreadable(const Error *err)
{
    return err->kind == ERR_CORRUPT || err->kind == ERR_NEWER_FORMAT;
}

static void read_whole(EtcdFollower *follower)
{
    Contents contents;
    Error err;
    EtcdCall call = {.deadline = clock_millis() + WHOLE_MILLIS};
    if (!contents_read(&follower->link, call, true, follower->scratch, &contents, &err)) {
        if (is_unreadable(&err))
            halt(follower, &err);
    } else if (!admit_running(&follower->link, follower->mirror, &contents, &follower->seen,
                              &err)) {
        halt(follower, &err);
    } else {
        StoreNews news = take_contents(follower, &contents);
        deliver(follower, &news);
        follower->needs_whole = false;
    }
}

static bool start_over(EtcdFollower *follower)
{
    follower->needs_whole = true;
    return false;
}

/* Whether etcd answers, and has all that this node has seen. */
static bool check_history(EtcdFollower *follower, bool is_pinned, Contents *contents)
{
    Error err;
    int64_t allowed = MAX(follower->probe_millis, is_pinned ? 0 : SEARCH_MILLIS);
    EtcdCall call = {.deadline = clock_millis() + allowed, .is_pinned = is_pinned};
    if (!contents_read(&follower->link, call, false, follower->scratch, contents, &err))
        return is_unreadable(&err) && start_over(follower);
    return admission_holds(contents, &follower->seen) || start_over(follower);
}

/* No commit does this, so the contents must be judged afresh. */
static bool alters_identity(const EtcdFollower *follower, const EtcdRecord *event, Str key)
{
    Str id = mirror_cluster_id(follower->mirror);
    return str_equals(event->key, EPOCH_KEY) || (id.ptr && str_equals(key, CLUSTER_KEY)) ||
           (!event->value.ptr && str_starts_with(event->key, RECEIPTS_FOLDER));
}

static Str store_key(const EtcdRecord *event)
{
    return str_starts_with(event->key, KEYS_FOLDER) ? str_skip(event->key, KEYS_FOLDER.len)
                                                    : STR_NONE;
}

/* etcd keeps the events of one revision in one message. */
static bool take_events(EtcdFollower *follower, Watch *watch, EtcdRecords events)
{
    int64_t known = follower->seen.revision;
    VEC_FOR_EACH(event, &events)
        if (event->revision > known && alters_identity(follower, event, store_key(event)))
            return start_over(follower);
    StoreNews news = {0};
    VEC_FOR_EACH(event, &events) {
        if (event->revision <= known)
            continue;
        news.revision = follower->seen.revision = event->revision;
        follower->key_count += event->value.ptr ? event->is_new : -1;
        if (str_starts_with(event->key, RECEIPTS_FOLDER))
            note_receipt(follower, str_skip(event->key, RECEIPTS_FOLDER.len), event->revision);
        if (store_key(event).ptr)
            vec_push(follower->scratch, &news.entries, entry_of(event, store_key(event)));
    }
    if (news.revision) {
        watch->owes = false;
        mirror_note(follower->mirror, &news);
        deliver(follower, &news);
    }
    return true;
}

static bool take_message(EtcdFollower *follower, Watch *watch, Str line)
{
    const Json *message;
    EtcdRecords events = {0};
    Contents contents;
    Error err;
    if (etcd_read_message(line, follower->scratch, &message, &err) != ETCD_FINE)
        return false;
    if (json_get_flag(message, "canceled"))
        return etcd_integer(message, "compact_revision") && start_over(follower);
    /* Only now is it certain that the history which is checked is the one that is watched. */
    if (!watch->is_created && !check_history(follower, true, &contents))
        return false;
    watch->is_created = true;
    return etcd_read_events(message, follower->link.prefix, follower->scratch, &events, &err)
               ? take_events(follower, watch, events)
               : start_over(follower);
}

static bool take_lines(EtcdFollower *follower, Watch *watch)
{
    Buf *received = &watch->transfer->received;
    size_t used = 0, end;
    while ((end = str_find(str_skip(buf_str(received), watch->scanned), '\n')) != STR_NOT_FOUND) {
        end += watch->scanned;
        if (!take_message(follower, watch, str_slice(buf_str(received), used, end)))
            return false;
        arena_reset(follower->scratch);
        used = watch->scanned = end + 1;
    }
    if (used)
        memmove(received->data, received->data + used, received->len - used);
    received->len -= used;
    watch->scanned = received->len;
    return true;
}

static bool probe(EtcdFollower *follower, Watch *watch)
{
    if (watch->owes)
        return start_over(follower);
    EtcdRequest request = request_begin(follower->link.prefix, follower->scratch);
    request_keys(&request, one_key(EPOCH_KEY));
    EtcdCall call = {"kv/range", request_end(&request), clock_millis() + follower->probe_millis,
                     .is_pinned = true};
    Error err;
    const Json *reply = link_call(&follower->link, &call, follower->scratch, &err);
    if (!reply || etcd_revision(reply) == MAX(watch->cleared, follower->seen.revision))
        return reply != NULL;
    Contents contents;
    if (!check_history(follower, true, &contents))
        return false;
    /* A commit leaves a receipt, and a lease that expires takes keys away. */
    watch->owes = contents.key_count != follower->key_count;
    VEC_FOR_EACH(receipt, &contents.position.receipts)
        watch->owes |= *(int64_t *)receipt->value > follower->seen.revision;
    if (!watch->owes)
        watch->cleared = contents.position.revision;
    return true;
}

/* Until the watch fails. */
static void read_watch(EtcdFollower *follower, Watch *watch)
{
    const Buf *received = &watch->transfer->received;
    int64_t quiet_until = clock_millis() + follower->probe_millis;
    while (!atomic_load(&follower->link.is_interrupted)) {
        /* Any call on the link moves the watch on as well. */
        bool has_news = received->len > watch->scanned || watch->transfer->has_ended;
        http_transfers_wait(follower->link.transfers, has_news ? 0 : quiet_until - clock_millis());
        if (received->len > watch->scanned) {
            if (!take_lines(follower, watch))
                return;
        } else if (watch->transfer->has_ended) {
            return;
        } else if (clock_millis() < quiet_until) {
            continue;
        } else {
            if (!watch->is_created || !probe(follower, watch))
                return;
            update_mirror(follower);
            arena_reset(follower->scratch);
        }
        quiet_until = clock_millis() + QUIET_MILLIS;
    }
}

static void watch_member(EtcdFollower *follower)
{
    Arena *arena = arena_create(NULL);
    EtcdRequest request = request_begin(follower->link.prefix, arena);
    json_put_object(&request.out, "create_request");
    request_keys(&request, keys_under(STR("")));
    /* Not the next one: a compaction at exactly that revision would drop its removals unnoticed. */
    request_integer(&request, "start_revision", follower->seen.revision);
    json_end_object(&request.out);
    Watch watch = {.transfer = link_stream(&follower->link, "watch", request_end(&request))};
    read_watch(follower, &watch);
    follower->probe_millis = watch.is_created || follower->needs_whole
                                 ? PROBE_MILLIS
                                 : MIN(2 * follower->probe_millis, PROBE_MAX_MILLIS);
    http_transfer_free(watch.transfer);
    arena_free(arena);
}

static void *follow(void *context)
{
    EtcdFollower *follower = context;
    while (!atomic_load(&follower->link.is_interrupted)) {
        int64_t next = clock_millis() + RETRY_MILLIS;
        Contents contents;
        if (!follower->needs_whole && check_history(follower, false, &contents))
            watch_member(follower);
        if (follower->needs_whole)
            read_whole(follower);
        arena_reset(follower->scratch);
        while (clock_millis() < next && !atomic_load(&follower->link.is_interrupted))
            http_transfers_wait(follower->link.transfers, next - clock_millis());
    }
    return NULL;
}

EtcdFollower *etcd_follower_create(EtcdStore *store, Mirror *mirror, const Contents *contents,
                                   Arena *arena)
{
    EtcdFollower *follower = memory_new(EtcdFollower);
    *follower = (EtcdFollower){.store = store,
                               .mirror = mirror,
                               .scratch = arena,
                               .arena = arena_create(NULL),
                               .probe_millis = PROBE_MILLIS};
    link_open(&follower->link, store->gateway, store->cluster_name, follower->arena);
    follower->first_news = take_contents(follower, contents);
    return follower;
}

bool etcd_follower_start(EtcdFollower *follower, StoreWatcher watcher, void *context, Error *err)
{
    follower->watcher = watcher;
    follower->context = context;
    deliver(follower, &follower->first_news);
    arena_reset(follower->scratch);
    if (pthread_create(&follower->thread, NULL, follow, follower) == 0)
        return true;
    follower->watcher = NULL;
    return error_set(err, ERR_INTERNAL, "cannot start a thread");
}

void etcd_follower_free(EtcdFollower *follower)
{
    link_interrupt(&follower->link);
    if (follower->watcher)
        pthread_join(follower->thread, NULL);
    link_close(&follower->link);
    mirror_close(follower->mirror);
    arena_free(follower->scratch);
    arena_free(follower->arena);
    free(follower);
}
