#include "node/indices.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/map.h"
#include "node/change.h"
#include "node/index_internal.h"
#include "node/search/pins.h"
#include <inttypes.h>

/* Where `name` stands in the list, or would stand. Needs the list's lock. */
static size_t list_position(const Node *node, Str name)
{
    size_t low = 0, high = node->indices.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(node->indices.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_add(Node *node, Index *index)
{
    pthread_mutex_lock(&node->indices_lock);
    size_t at = list_position(node, index->name);
    vec_reserve(node->arena, &node->indices, node->indices.len + 1);
    Index **items = node->indices.items;
    memmove(items + at + 1, items + at, (node->indices.len++ - at) * sizeof(Index *));
    items[at] = index;
    pthread_mutex_unlock(&node->indices_lock);
}

static void list_remove(Node *node, Index *index)
{
    pthread_mutex_lock(&node->indices_lock);
    size_t at = list_position(node, index->name);
    Index **items = node->indices.items;
    memmove(items + at, items + at + 1, (--node->indices.len - at) * sizeof(Index *));
    pthread_mutex_unlock(&node->indices_lock);
}

static void release_held(void *index)
{
    index_release(index);
}

static Index *list_hold(Node *node, Str name, Arena *arena)
{
    pthread_mutex_lock(&node->indices_lock);
    size_t at = list_position(node, name);
    Index *index = NULL;
    if (at < node->indices.len && str_equals(node->indices.items[at]->name, name)) {
        index = node->indices.items[at];
        atomic_fetch_add(&index->references, 1);
    }
    pthread_mutex_unlock(&node->indices_lock);
    if (index)
        arena_defer(arena, release_held, index);
    return index;
}

Index *node_index(Node *node, Str name, Arena *arena, Error *err)
{
    Index *index = list_hold(node, name, arena);
    if (!index)
        error_index_not_found(err, name);
    return index;
}

Index *node_index_for_write(Node *node, Str name, Arena *arena, Error *err)
{
    Index *index = node_index(node, name, arena, err);
    if (index || !node_setting_bool(node, &setting_auto_create_index))
        return index;
    if (!node_create_index(node, name, &(Settings){0}, NULL, err) &&
        err->kind != ERR_ALREADY_EXISTS)
        return NULL;
    return node_index(node, name, arena, err);
}

bool node_resolve(Node *node, StrList expressions, IndicesOptions options, Arena *arena,
                  IndexList *indices, Error *err)
{
    IndexMetaList metas;
    if (!resolve_indices(cluster_state(node->cluster, arena), expressions, options, arena, &metas,
                         err))
        return false;
    *indices = (IndexList){0};
    VEC_FOR_EACH(meta, &metas) {
        /* It is missing while it is being created or deleted. */
        Index *index = list_hold(node, (*meta)->name, arena);
        if (index)
            vec_push(arena, indices, index);
    }
    return true;
}

bool node_resolve_search(Node *node, StrList expressions, StrList routing, IndicesOptions options,
                         Arena *arena, ScopedIndices *indices, Error *err)
{
    IndexScopes scopes;
    if (!resolve_scopes(cluster_state(node->cluster, arena), expressions, routing, options, arena,
                        &scopes, err))
        return false;
    *indices = (ScopedIndices){0};
    VEC_FOR_EACH(scope, &scopes) {
        Index *index = list_hold(node, scope->meta->name, arena);
        if (index)
            vec_push(arena, indices, (ScopedIndex){index, *scope});
    }
    return true;
}

/* NULL if the index was deleted meanwhile. */
static const IndexMeta *change_current(const Change *change, const Index *index, Error *err)
{
    const IndexMeta *meta = cluster_state_index(change->state, index->name);
    if (meta == index->meta)
        return meta;
    error_index_not_found(err, index->name);
    return NULL;
}

static bool check_new_index(const Change *change, const IndexMeta *meta, Error *err)
{
    const IndexMeta *existing = cluster_state_index(change->state, meta->name);
    if (existing) {
        error_set(err, ERR_ALREADY_EXISTS, "index [%.*s/%.*s] already exists", STR_ARG(meta->name),
                  STR_ARG(existing->uuid));
        return error_locate(err, meta->name, -1);
    }
    int64_t open = 0, limit = node_setting_int(change->node, &setting_max_shards);
    for (size_t i = 0; i < change->state->len; i++)
        open += change->state->items[i]->shard_count;
    if (open + meta->shard_count > limit)
        return error_set(err, ERR_VALIDATION,
                         "Validation Failed: 1: this action would add [%d] shards, but this "
                         "cluster currently has [%" PRId64 "]/[%" PRId64
                         "] maximum normal shards open;",
                         meta->shard_count, open, limit);
    return true;
}

static bool create_index(Node *node, IndexMeta *meta, Error *err)
{
    if (!index_create_files(node, meta, err)) {
        index_remove_files(node, meta->uuid);
        return false;
    }
    Index *index = index_open(node, meta);
    bool opened = true;
    for (int number = 0; opened && number < meta->shard_count; number++)
        opened = index_shard(index, number, err) != NULL;
    if (!opened || !cluster_commit_index(node->cluster, meta, err)) {
        Error ignored;
        index->deleted = !opened || cluster_delete_index(node->cluster, meta, &ignored);
        index_release(index);
        return false;
    }
    list_add(node, index);
    log_info("[%.*s] created with %d shard(s)", STR_ARG(meta->name), meta->shard_count);
    return true;
}

bool node_create_index(Node *node, Str name, const Settings *settings, const Json *mappings,
                       Error *err)
{
    IndexMeta *meta = index_meta_create(name, settings, mappings, err);
    if (!meta)
        return false;
    Change change = change_begin(node);
    bool ok = check_new_index(&change, meta, err) && create_index(node, meta, err);
    change_end(&change);
    index_meta_release(meta);
    return ok;
}

bool node_delete_index(Index *index, Error *err)
{
    Node *node = index->node;
    Change change = change_begin(node);
    const IndexMeta *meta = change_current(&change, index, err);
    bool ok = meta && cluster_delete_index(node->cluster, meta, err);
    if (meta) {
        index->deleted = ok;
        list_remove(node, index);
        index_interrupt(index);
        pins_drop_index(node->pins, meta->uuid);
        index_release(index);
    }
    if (ok)
        log_info("[%.*s] deleted", STR_ARG(meta->name));
    change_end(&change);
    return ok;
}

/* Takes over `next`. */
static bool commit_meta(Index *index, IndexMeta *next, Error *err)
{
    bool ok = next && cluster_commit_index(index->node->cluster, next, err);
    if (ok)
        index_set_meta(index, next);
    index_meta_release(next);
    return ok;
}

static bool merge_mapping(Index *index, const IndexMeta *meta, const Json *update, Error *err)
{
    IndexMeta *next = index_meta_with_mapping(meta, update, err);
    if (!next || next->mapping_version != meta->mapping_version)
        return commit_meta(index, next, err);
    index_meta_release(next);
    return true;
}

bool index_update_mapping(Index *index, const Json *update, Error *err)
{
    Change change = change_begin(index->node);
    const IndexMeta *meta = change_current(&change, index, err);
    bool ok = meta && merge_mapping(index, meta, update, err);
    change_end(&change);
    return ok;
}

bool index_extend_mapping(Index *index, const Json *update, int64_t version, Error *err)
{
    Change change = change_begin(index->node);
    const IndexMeta *meta = change_current(&change, index, err);
    bool ok = meta && (meta->mapping_version != version || merge_mapping(index, meta, update, err));
    change_end(&change);
    return ok;
}

bool index_update_settings(Index *index, const Settings *update, Error *err)
{
    Change change = change_begin(index->node);
    const IndexMeta *meta = change_current(&change, index, err);
    bool ok = meta && commit_meta(index, index_meta_with_settings(meta, update, err), err);
    for (int number = 0; ok && number < index->shard_count; number++)
        if (index->shards[number].shard)
            shard_update_settings(index->shards[number].shard, &index->meta->settings);
    change_end(&change);
    return ok;
}

/* A folder that no metadata names may be the only copy of something, so it is only reported. */
static bool report_strays(const ClusterState *state, const char *folder, Arena *scratch, Error *err)
{
    StrList names;
    if (!folder_list(folder, scratch, &names, err))
        return false;
    StrMap known = {0};
    for (size_t i = 0; i < state->len; i++)
        str_map_put(scratch, &known, state->items[i]->uuid, state->items[i]);
    VEC_FOR_EACH(name, &names) {
        if (!str_map_get(&known, *name))
            log_warn("[%s/%s] belongs to no index, and is left alone", folder, name->ptr);
    }
    return true;
}

static bool open_listed_index(void *context, size_t position, Error *err UNUSED)
{
    const Change *change = context;
    list_add(change->node, index_open(change->node, change->state->items[position]));
    return true;
}

bool node_open_indices(Node *node, Error *err)
{
    Change change = change_begin(node);
    const char *folder = arena_format(change.scratch, "%s/indices", node->data_path).ptr;
    StrList deleted = {0};
    bool ok = folder_create(folder, err) &&
              cluster_tombstones(node->cluster, change.scratch, &deleted, err);
    VEC_FOR_EACH(uuid, &deleted)
        index_remove_files(node, *uuid);
    int64_t start = clock_nanos();
    ok = ok && report_strays(change.state, folder, change.scratch, err) &&
         cpu_parallel(change.state->len, open_listed_index, &change, err);
    if (ok)
        log_info("opened %zu indices in [%s] in %" PRId64 " ms", change.state->len, node->data_path,
                 (clock_nanos() - start) / NANOS_PER_MILLI);
    change_end(&change);
    return ok;
}

void node_interrupt_indices(Node *node)
{
    pthread_mutex_lock(&node->indices_lock);
    VEC_FOR_EACH(index, &node->indices)
        index_interrupt(*index);
    pthread_mutex_unlock(&node->indices_lock);
}

void node_close_indices(Node *node)
{
    VEC_FOR_EACH(index, &node->indices)
        index_release(*index);
    node->indices.len = 0;
}
