#include "cluster/cluster.h"
#include "base/log.h"
#include "base/map.h"
#include "base/random.h"
#include <pthread.h>

#define INDEX_PREFIX "index/"
#define TOMBSTONE_PREFIX "tombstone/"
#define BATCH_KEY STR("batch")

struct Cluster {
    Arena *arena;
    Store *store;
    Str uuid;
    pthread_mutex_t state_lock;
    ClusterState *state;
    enum { BATCH_NONE, BATCH_COMMITTED, BATCH_FAILED } batch; /* What the store may still hold. */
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

static void publish(Cluster *cluster, Str name, IndexMeta *meta)
{
    IndexEdit edit = {.name = name, .after = meta};
    publish_state(cluster, cluster_state_edited(cluster->state, (IndexEdits){&edit, 1, 1}));
}

static bool apply_batch(Cluster *cluster, Arena *scratch, Error *err)
{
    StoreEntry entry;
    if (!cluster->store->type->get(cluster->store, BATCH_KEY, scratch, &entry, err))
        return false;
    if (!entry.revision)
        return true;
    const Json *values = json_parse(scratch, entry.value, err);
    if (!values)
        return false;
    StoreEntries entries = {0};
    JSON_FOR_EACH(value, values)
        vec_push(scratch, &entries,
                 (StoreEntry){.key = value->key,
                              .value = value->type == JSON_NULL ? STR_NONE : value->text});
    return cluster->store->type->overwrite_all(cluster->store, entries, err);
}

/* A batch must be gone before an index changes again, or the next start would undo that change. */
static bool settle_batch(Cluster *cluster, Error *err)
{
    if (cluster->batch == BATCH_NONE)
        return true;
    Arena *scratch = arena_create(NULL);
    bool ok = (cluster->batch == BATCH_FAILED || apply_batch(cluster, scratch, err)) &&
              overwrite(cluster, "", BATCH_KEY, STR_NONE, NULL, err);
    if (ok)
        cluster->batch = BATCH_NONE;
    arena_free(scratch);
    return ok;
}

static bool load_batch(Cluster *cluster, Arena *scratch, Error *err)
{
    StoreEntry entry;
    if (!cluster->store->type->get(cluster->store, BATCH_KEY, scratch, &entry, err))
        return false;
    cluster->batch = entry.revision ? BATCH_COMMITTED : BATCH_NONE;
    return settle_batch(cluster, err);
}

/* Takes over `definitions`. */
static void publish_definitions(Cluster *cluster, DefinitionKind kind, Definitions *definitions)
{
    ClusterState *next = cluster_state_edited(cluster->state, (IndexEdits){0});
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
    cluster->state = cluster_state_edited(NULL, (IndexEdits){0});
    pthread_mutex_init(&cluster->state_lock, NULL);

    Arena *scratch = arena_create(NULL);
    bool ok = load_uuid(cluster, err) && load_batch(cluster, scratch, err) &&
              load_definitions(cluster, scratch, err) && load_indices(cluster, scratch, err);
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

/* Deleting is how a full disk is cured, so a tombstone that finds no room is done without. */
static bool mark_deleted(Cluster *cluster, const IndexMeta *meta, Error *err)
{
    return cluster_put_tombstone(cluster, meta, err) || err->kind == ERR_DISK_FULL;
}

static bool unlist(Cluster *cluster, const IndexMeta *meta, Error *err)
{
    return overwrite(cluster, INDEX_PREFIX, meta->name, STR_NONE, NULL, err);
}

/* False also when the store cannot tell. */
static bool key_is(Cluster *cluster, const char *prefix, Str name, bool present)
{
    Arena *scratch = arena_create(NULL);
    StoreEntry entry;
    Error ignored;
    bool is = cluster->store->type->get(cluster->store,
                                        arena_format(scratch, "%s%.*s", prefix, STR_ARG(name)),
                                        scratch, &entry, &ignored) &&
              (entry.revision != 0) == present;
    arena_free(scratch);
    return is;
}

/* After a failed removal. Returns whether the next start is sure to find the index. */
static bool keep_index(Cluster *cluster, const IndexMeta *meta, bool may_be_unlisted)
{
    Error ignored;
    return (!may_be_unlisted || key_is(cluster, INDEX_PREFIX, meta->name, true)) &&
           (key_is(cluster, TOMBSTONE_PREFIX, meta->uuid, false) ||
            cluster_drop_tombstone(cluster, meta->uuid, &ignored));
}

static bool store_edit(Cluster *cluster, const IndexEdit *edit, Str value, bool *certain,
                       Error *err)
{
    if (!edit->after) {
        bool marked = mark_deleted(cluster, edit->before, err);
        if (marked && unlist(cluster, edit->before, err))
            return true;
        *certain = keep_index(cluster, edit->before, marked);
        return false;
    }
    if (overwrite(cluster, INDEX_PREFIX, edit->name, value, &edit->after->revision, err))
        return true;
    Error ignored;
    *certain = !edit->before && mark_deleted(cluster, edit->after, &ignored) &&
               unlist(cluster, edit->after, &ignored);
    return false;
}

static Str encode_batch(IndexEdits edits, DefinitionEdits definitions, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    VEC_FOR_EACH(edit, &edits) {
        if (!edit->after) {
            json_key_str(&out,
                         arena_format(arena, TOMBSTONE_PREFIX "%.*s", STR_ARG(edit->before->uuid)));
            json_string(&out, edit->name);
        }
        json_key_str(&out, arena_format(arena, INDEX_PREFIX "%.*s", STR_ARG(edit->name)));
        if (edit->after)
            index_meta_encode(edit->after, &out);
        else
            json_null(&out);
    }
    VEC_FOR_EACH(edit, &definitions) {
        json_key_str(&out, arena_format(arena, "%s%.*s", definition_kind_prefix(edit->kind),
                                        STR_ARG(edit->name)));
        json_raw(&out, edit->body.ptr ? edit->body : STR("null"));
    }
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static bool store_batch(Cluster *cluster, Str batch, bool *certain, Error *err)
{
    bool ok = overwrite(cluster, "", BATCH_KEY, batch, NULL, err);
    if (!ok && key_is(cluster, "", BATCH_KEY, false))
        return false;
    cluster->batch = ok ? BATCH_COMMITTED : BATCH_FAILED;
    Error later;
    if (!settle_batch(cluster, &later)) {
        log_warn("a change to the metadata is left to finish later: %s", later.reason);
        *certain = ok;
    }
    return ok;
}

static bool store_edits(Cluster *cluster, IndexEdits edits, DefinitionEdits definitions,
                        const Json *batch, bool *certain, Error *err)
{
    const DefinitionEdit *only = definitions.items;
    if (edits.len + definitions.len > 1)
        return store_batch(cluster, batch->text, certain, err);
    return edits.len ? store_edit(cluster, edits.items, batch[1].text, certain, err)
                     : overwrite(cluster, definition_kind_prefix(only->kind), only->name,
                                 only->body, NULL, err);
}

bool cluster_commit_indices(Cluster *cluster, IndexEdits edits, DefinitionEdits definitions,
                            ClusterState *next, bool *certain, Error *err)
{
    *certain = true;
    Arena *scratch = arena_create(NULL);
    /* Parsing refuses what the next start could not read, such as a filter nested too deeply. */
    const Json *batch = json_parse(scratch, encode_batch(edits, definitions, scratch), err);
    bool ok = batch && settle_batch(cluster, err) &&
              store_edits(cluster, edits, definitions, batch, certain, err);
    arena_free(scratch);
    if (ok) {
        atomic_fetch_add(&next->references, 1);
        publish_state(cluster, next);
        return true;
    }
    VEC_FOR_EACH(edit, &edits)
        if (!*certain && !edit->after)
            publish(cluster, edit->name, NULL);
    return false;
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

bool cluster_put_tombstone(Cluster *cluster, const IndexMeta *meta, Error *err)
{
    return overwrite(cluster, TOMBSTONE_PREFIX, meta->uuid, meta->name, NULL, err);
}

bool cluster_drop_tombstone(Cluster *cluster, Str uuid, Error *err)
{
    return overwrite(cluster, TOMBSTONE_PREFIX, uuid, STR_NONE, NULL, err);
}
