#include "cluster/cluster.h"
#include "base/map.h"
#include "base/random.h"
#include <pthread.h>

#define INDEX_PREFIX "index/"
#define TOMBSTONE_PREFIX "tombstone/"

struct Cluster {
    Arena *arena;
    Store *store;
    Str uuid;
    pthread_mutex_t state_lock;
    ClusterState *state;
};

/* Sets a key whatever its revision. A single node is its store's only writer, so a revision other
 * than the one it knows can only come from one of its own changes that was reported as failed. */
static bool overwrite(Cluster *cluster, const char *prefix, Str name, Str value, int64_t *revision,
                      Error *err)
{
    Store *store = cluster->store;
    Arena *scratch = arena_create(NULL);
    StoreEntry entry;
    bool ok = store->type->get(store, arena_format(scratch, "%s%.*s", prefix, STR_ARG(name)),
                               scratch, &entry, err) &&
              store->type->swap(store, entry.key, value, &entry.revision, err);
    if (ok && revision)
        *revision = entry.revision;
    arena_free(scratch);
    return ok;
}

static void publish_state(Cluster *cluster, ClusterState *next)
{
    ClusterState *previous = cluster->state;
    pthread_mutex_lock(&cluster->state_lock);
    cluster->state = next;
    pthread_mutex_unlock(&cluster->state_lock);
    cluster_state_release(previous);
}

static void publish(Cluster *cluster, Str name, const IndexMeta *meta)
{
    publish_state(cluster, cluster_state_with(cluster->state, name, meta));
}

/* Takes over `definitions`. */
static void publish_definitions(Cluster *cluster, DefinitionKind kind, Definitions *definitions)
{
    ClusterState *next = cluster_state_with(cluster->state, STR_NONE, NULL);
    definitions_release(next->definitions[kind]);
    next->definitions[kind] = definitions;
    publish_state(cluster, next);
}

static bool load_definitions(Cluster *cluster, Arena *scratch, Error *err)
{
    for (DefinitionKind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        Str prefix = str_from(definition_kind_prefix(kind));
        StoreEntries entries = {0};
        if (!cluster->store->type->list(cluster->store, prefix, scratch, &entries, err))
            return false;
        VEC_FOR_EACH(entry, &entries) {
            Definitions *next =
                definitions_with(cluster->state->definitions[kind],
                                 str_skip(entry->key, prefix.len), entry->value, err);
            if (!next)
                return false;
            publish_definitions(cluster, kind, next);
        }
    }
    return true;
}

static bool load_uuid(Cluster *cluster, Error *err)
{
    Store *store = cluster->store;
    StoreEntry entry;
    if (!store->type->get(store, STR("cluster"), cluster->arena, &entry, err))
        return false;
    cluster->uuid = entry.value;
    if (entry.revision)
        return true;
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    cluster->uuid = arena_copy_str(cluster->arena, str_from(uuid));
    return store->type->swap(store, entry.key, cluster->uuid, &entry.revision, err);
}

static bool load_indices(Cluster *cluster, Arena *scratch, Error *err)
{
    Store *store = cluster->store;
    StoreEntries entries = {0};
    StrList tombstones;
    if (!cluster_tombstones(cluster, scratch, &tombstones, err) ||
        !store->type->list(store, STR(INDEX_PREFIX), scratch, &entries, err))
        return false;
    StrMap deleted = {0};
    VEC_FOR_EACH(uuid, &tombstones)
        str_map_put(scratch, &deleted, *uuid, uuid);
    VEC_FOR_EACH(entry, &entries) {
        Str name = str_skip(entry->key, strlen(INDEX_PREFIX));
        IndexMeta *meta = index_meta_decode(name, entry->value, entry->revision, err);
        if (!meta)
            return false;
        bool ok = true;
        if (str_map_get(&deleted, meta->uuid))
            ok = store->type->swap(store, entry->key, STR_NONE, &entry->revision, err);
        else
            publish(cluster, name, meta);
        index_meta_release(meta);
        if (!ok)
            return false;
    }
    return true;
}

Cluster *cluster_open(Store *store, Error *err)
{
    Arena *arena = arena_create(NULL);
    Cluster *cluster = arena_new(arena, Cluster);
    cluster->arena = arena;
    cluster->store = store;
    cluster->state = cluster_state_with(NULL, STR_NONE, NULL);
    pthread_mutex_init(&cluster->state_lock, NULL);

    Arena *scratch = arena_create(NULL);
    bool ok = load_uuid(cluster, err) && load_definitions(cluster, scratch, err) &&
              load_indices(cluster, scratch, err);
    arena_free(scratch);
    if (ok)
        return cluster;
    cluster_close(cluster);
    return NULL;
}

void cluster_close(Cluster *cluster)
{
    cluster_state_release(cluster->state);
    cluster->store->type->close(cluster->store);
    pthread_mutex_destroy(&cluster->state_lock);
    arena_free(cluster->arena);
}

Str cluster_uuid(const Cluster *cluster)
{
    return cluster->uuid;
}

static void release_held(void *state)
{
    cluster_state_release(state);
}

const ClusterState *cluster_state(Cluster *cluster, Arena *arena)
{
    pthread_mutex_lock(&cluster->state_lock);
    ClusterState *state = cluster->state;
    atomic_fetch_add(&state->references, 1);
    pthread_mutex_unlock(&cluster->state_lock);
    arena_defer(arena, release_held, state);
    return state;
}

bool cluster_commit_index(Cluster *cluster, IndexMeta *meta, Error *err)
{
    JsonWriter out = {0};
    index_meta_encode(meta, &out);
    bool ok = overwrite(cluster, INDEX_PREFIX, meta->name, buf_str(&out.buf), &meta->revision, err);
    buf_free(&out.buf);
    if (ok)
        publish(cluster, meta->name, meta);
    return ok;
}

bool cluster_delete_index(Cluster *cluster, const IndexMeta *meta, Error *err)
{
    /* Deleting is how a full disk is cured, so a tombstone that finds no room is done without. */
    bool marked = overwrite(cluster, TOMBSTONE_PREFIX, meta->uuid, meta->name, NULL, err) ||
                  err->kind == ERR_DISK_FULL;
    /* Even after a failure the next start may find the index deleted: it must take no more writes.
     */
    publish(cluster, meta->name, NULL);
    return marked && overwrite(cluster, INDEX_PREFIX, meta->name, STR_NONE, NULL, err);
}

bool cluster_commit_definition(Cluster *cluster, DefinitionKind kind, Str name, Str body,
                               Error *err)
{
    Definitions *next = definitions_with(cluster->state->definitions[kind], name, body, err);
    if (!next || !overwrite(cluster, definition_kind_prefix(kind), name, body, NULL, err)) {
        definitions_release(next);
        return false;
    }
    publish_definitions(cluster, kind, next);
    return true;
}

bool cluster_tombstones(Cluster *cluster, Arena *arena, StrList *uuids, Error *err)
{
    StoreEntries entries = {0};
    if (!cluster->store->type->list(cluster->store, STR(TOMBSTONE_PREFIX), arena, &entries, err))
        return false;
    *uuids = (StrList){arena_array(arena, Str, entries.len), entries.len};
    for (size_t i = 0; i < entries.len; i++)
        uuids->items[i] = str_skip(entries.items[i].key, strlen(TOMBSTONE_PREFIX));
    return true;
}

bool cluster_drop_tombstone(Cluster *cluster, Str uuid, Error *err)
{
    return overwrite(cluster, TOMBSTONE_PREFIX, uuid, STR_NONE, NULL, err);
}
