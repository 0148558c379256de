#include "cluster/edit.h"
#include "base/clock.h"
#include "base/wait.h"
#include "cluster/cluster_internal.h"
#include "cluster/keys.h"
#include "cluster/patience.h"
#include <stdlib.h>

enum { LOCK_WAIT_MILLIS = 30000, STORE_WAIT_MILLIS = 10000, POLL_MILLIS = 100 };
enum { TOMBSTONES_KEPT = 1000, TOMBSTONES_PRUNED = 100, TOMBSTONE_LEAST_MILLIS = 600000 };

typedef struct LockView {
    int64_t revision;
    bool is_ours, has_left;
} LockView;

static LockView view_lock(Cluster *cluster)
{
    pthread_mutex_lock(&cluster->state_lock);
    LockView view = {cluster->lock_revision, cluster->lock_is_ours, cluster->has_left};
    pthread_mutex_unlock(&cluster->state_lock);
    return view;
}

static bool swap_lock(Cluster *cluster, int64_t *revision, Str holder, Error *err)
{
    StoreGuard guard = {LOCK_KEY, *revision};
    StoreEntry entry = {.key = LOCK_KEY, .value = holder, .leased = true};
    return cluster_commit_and_follow(cluster, &(StoreCommit){{&guard, 1, 1}, {&entry, 1, 1}},
                                     revision, err);
}

static _Thread_local int64_t patience_millis = PATIENCE_DEFAULT;

void cluster_set_patience(int64_t millis)
{
    patience_millis = millis;
}

static bool has_waited_enough(int64_t waited, bool reachable)
{
    if (patience_millis == PATIENCE_DEFAULT)
        return waited > (reachable ? LOCK_WAIT_MILLIS : STORE_WAIT_MILLIS);
    return patience_millis != PATIENCE_UNLIMITED && waited >= patience_millis;
}

/* Lets go of `edit_lock` while it waits, so that a less patient change can give up sooner. */
static int64_t take_lock(Cluster *cluster, int64_t start_millis, Error *err)
{
    Error outage = {.reason = "etcd cannot be reached"};
    for (;;) {
        int64_t seen = cluster_revision(cluster), waited = clock_millis() - start_millis;
        LockView lock = view_lock(cluster);
        bool reachable = cluster_store_status(cluster).reachable_millis > 0;
        if (reachable && (!lock.revision || lock.is_ours)) {
            if (swap_lock(cluster, &lock.revision, cluster->session, err))
                return lock.revision;
            if (err->kind == ERR_VERSION_CONFLICT)
                continue;
            if (err->kind != ERR_NO_LEADER || cluster_store_status(cluster).halt)
                return 0;
            reachable = false;
            outage = *err;
        }
        const Error *halt = cluster_store_status(cluster).halt;
        if (halt || lock.has_left || has_waited_enough(waited, reachable)) {
            error_set(err, ERR_NO_LEADER, "the metadata cannot change: %s",
                      halt            ? halt->reason
                      : lock.has_left ? "this node is stopping"
                      : reachable     ? "another node has held its lock for too long"
                                      : outage.reason);
            return 0;
        }
        pthread_mutex_unlock(&cluster->edit_lock);
        cluster_await_revision(cluster, seen + 1, POLL_MILLIS);
        pthread_mutex_lock(&cluster->edit_lock);
    }
}

void cluster_begin_editing(Cluster *cluster)
{
    int64_t start_millis = clock_millis();
    pthread_mutex_lock(&cluster->edit_lock);
    cluster->held_revision = take_lock(cluster, start_millis, &cluster->lock_failure);
    cluster->edited_revision = 0;
}

int64_t cluster_end_editing(Cluster *cluster)
{
    Error ignored; /* See cluster_free_stray_lock. */
    if (cluster->held_revision)
        swap_lock(cluster, &cluster->held_revision, STR_NONE, &ignored);
    int64_t revision = cluster->edited_revision;
    pthread_mutex_unlock(&cluster->edit_lock);
    return revision;
}

void cluster_free_stray_lock(Cluster *cluster)
{
    if (pthread_mutex_trylock(&cluster->edit_lock) != 0)
        return;
    LockView lock = view_lock(cluster);
    Error ignored;
    if (lock.is_ours)
        swap_lock(cluster, &lock.revision, STR_NONE, &ignored);
    pthread_mutex_unlock(&cluster->edit_lock);
}

typedef struct Writing {
    Arena *scratch;
    StrMap values; /* Of StoreEntry, by key. */
    StrMap known_indices;
} Writing;

static void put(Writing *writing, Str key, Str value)
{
    StoreEntry entry = {.key = key, .value = value};
    str_map_put(writing->scratch, &writing->values, key,
                arena_copy(writing->scratch, &entry, sizeof entry));
}

static Str tombstone_key(Arena *arena, Str uuid)
{
    return prefixed_key(arena, definition_kind_prefix(DEFINITION_TOMBSTONE), uuid);
}

static void bury(Writing *writing, const IndexMeta *meta)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "index", meta->name);
    json_put_int(&out, "deleted_millis", clock_epoch_millis());
    json_end_object(&out);
    put(writing, tombstone_key(writing->scratch, meta->uuid),
        buf_move_to_arena(&out.buf, writing->scratch));
    for (int number = 0; number < meta->shard_count; number++)
        put(writing, shard_key(writing->scratch, meta->name, number), STR_NONE);
}

static void put_index(Writing *writing, const IndexEdit *edit)
{
    Arena *scratch = writing->scratch;
    Str key = prefixed_key(scratch, INDEX_KEY_PREFIX, edit->name);
    KnownIndex known = {STR_NONE, edit->after};
    if (edit->before && !(edit->after && str_equals(edit->before->uuid, edit->after->uuid)))
        bury(writing, edit->before);
    if (edit->after) {
        JsonWriter out = {0};
        index_meta_encode(edit->after, &out);
        known.value = buf_move_to_arena(&out.buf, scratch);
        str_map_put(scratch, &writing->known_indices, key,
                    arena_copy(scratch, &known, sizeof known));
    }
    put(writing, key, known.value);
}

static void set_known_indices(Cluster *cluster, StrMap known)
{
    pthread_mutex_lock(&cluster->news_lock);
    cluster->known_indices = known;
    pthread_mutex_unlock(&cluster->news_lock);
}

static bool commit_writing(Cluster *cluster, Writing *writing, Error *err)
{
    StoreGuard guard = {LOCK_KEY, cluster->held_revision};
    StoreCommit commit = {.guards = {&guard, 1, 1}};
    VEC_FOR_EACH(slot, &writing->values) {
        const StoreEntry *entry = slot->value;
        /* Refuses what could not be read back, such as a filter that is nested too deeply. */
        if (entry->value.ptr && !json_parse(writing->scratch, entry->value, err))
            return false;
        vec_push(writing->scratch, &commit.entries, *entry);
    }
    int64_t revision;
    set_known_indices(cluster, writing->known_indices);
    bool ok = cluster_commit_and_follow(cluster, &commit, &revision, err);
    set_known_indices(cluster, (StrMap){0});
    if (ok)
        cluster->edited_revision = revision;
    else if (err->kind == ERR_VERSION_CONFLICT)
        error_set(err, ERR_REJECTED,
                  "this node lost its lease in the middle of a change; try again");
    /* What was read may be out of date from here on. */
    if (!ok && err->kind == ERR_NO_LEADER) {
        cluster->lock_failure = *err;
        cluster->held_revision = 0;
    }
    return ok;
}

bool cluster_commit_edits(Cluster *cluster, const MetadataEdits *edits, Error *err)
{
    if (!cluster->held_revision) {
        *err = cluster->lock_failure;
        return false;
    }
    Writing writing = {.scratch = arena_create(NULL)};
    VEC_FOR_EACH(edit, &edits->indices)
        put_index(&writing, edit);
    VEC_FOR_EACH(edit, &edits->definitions)
        put(&writing, prefixed_key(writing.scratch, definition_kind_prefix(edit->kind), edit->name),
            edit->body);
    VEC_FOR_EACH(edit, &edits->routes)
        put(&writing, shard_key(writing.scratch, edit->index, edit->number),
            route_encode(edit->route, writing.scratch));
    bool ok = commit_writing(cluster, &writing, err);
    arena_free(writing.scratch);
    return ok;
}

bool cluster_commit_definition(Cluster *cluster, DefinitionKind kind, Str name, Str body,
                               Error *err)
{
    DefinitionEdit edit = {kind, name, body};
    return cluster_commit_edits(cluster, &(MetadataEdits){.definitions = {&edit, 1, 1}}, err);
}

bool cluster_state_has_tombstone(const ClusterState *state, Str uuid)
{
    return definitions_find(state->definitions[DEFINITION_TOMBSTONE], uuid) != NULL;
}

static int64_t deleted_millis(const Definition *tombstone)
{
    const Json *millis = json_get(tombstone->body, "deleted_millis");
    return millis ? millis->integer : 0;
}

static int compare_ages(const void *a, const void *b)
{
    return COMPARE(deleted_millis(*(Definition *const *)a),
                   deleted_millis(*(Definition *const *)b));
}

bool cluster_prune_tombstones(Cluster *cluster, const ClusterState *state, Error *err)
{
    const Definitions *all = state->definitions[DEFINITION_TOMBSTONE];
    if (all->len < TOMBSTONES_KEPT + TOMBSTONES_PRUNED)
        return true;
    size_t due = 0;
    int64_t latest_millis = clock_epoch_millis() - TOMBSTONE_LEAST_MILLIS;
    for (size_t i = 0; i < all->len; i++)
        due += deleted_millis(all->items[i]) < latest_millis;
    if (due < TOMBSTONES_PRUNED)
        return true;
    Arena *scratch = arena_create(NULL);
    Definition **oldest = arena_copy(scratch, all->items, all->len * sizeof(Definition *));
    qsort(oldest, all->len, sizeof(Definition *), compare_ages);
    StoreCommit commit = {0};
    for (size_t i = 0; i < TOMBSTONES_PRUNED; i++)
        vec_push(scratch, &commit.entries,
                 (StoreEntry){.key = tombstone_key(scratch, oldest[i]->name)});
    bool ok = cluster_commit_keys(cluster, &commit, err);
    arena_free(scratch);
    return ok;
}
