#include "node/index/files.h"
#include "base/log.h"
#include "base/map.h"
#include "base/memory.h"
#include "cluster/edit.h"
#include "node/index/internal.h"
#include "shard/replica/copies.h"

#define UNFINISHED_NAME "/unfinished"

static const char *index_path(const Node *node, Str uuid, const char *suffix, Arena *arena)
{
    return arena_format(arena, "%s/indices/%.*s%s", node->data_path, STR_ARG(uuid), suffix).ptr;
}

char *shard_folder(const Node *node, Str uuid, int number)
{
    return memory_format("%s/indices/%.*s/%d", node->data_path, STR_ARG(uuid), number);
}

void index_remove_files(Node *node, Str uuid)
{
    Arena *scratch = arena_create(NULL);
    const char *path = index_path(node, uuid, "", scratch);
    Error err;
    bool exists;
    if (!file_exists(path, &exists, &err) ||
        (exists && !(folder_remove_tree(path, &err) &&
                     folder_sync(index_path(node, STR_NONE, "", scratch), &err))))
        log_warn("the files of a deleted index stay for now: %s", err.reason);
    arena_free(scratch);
}

/* A copy that is made before its route takes the index's id for its own. */
bool index_prepare_primary(Node *node, int number, bool exists, ShardRoute *draft, Arena *arena,
                           Error *err)
{
    if (exists) {
        draft->copies.len = 0;
        draft->term = 0;
        route_promote(draft, route_add_copy(draft, str_from(node->id), arena),
                      str_from(node->session));
    }
    Copy *primary = route_primary(draft);
    primary->id = draft->primary = draft->index_uuid;
    primary->in_sync = true;
    char *path = shard_folder(node, draft->index_uuid, number);
    bool ok = exists || shard_create(path, primary->id, err);
    free(path);
    return ok;
}

static bool open_aside(Index *index, int number, Arena *scratch, Error *err)
{
    ShardRoute *draft = route_draft(&(ShardRoute){.index_uuid = index->uuid}, scratch);
    index_prepare_primary(index->node, number, true, draft, scratch, err);
    index->routes->items[number] = route_decode(route_encode(draft, scratch), 0, err);
    LocalCopy *copy = &index->copies[number];
    if (!copy_create(copy, draft->primary, err))
        return false;
    shard_lead(copy->shard, draft->term);
    shard_set_checkpoints(copy->shard, CHECKPOINTS_ALONE);
    return true;
}

bool index_begin_files(Node *node, Str uuid, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const char *folder = index_path(node, uuid, "", scratch);
    File mark = {.fd = -1};
    bool ok =
        folder_create(folder, err) &&
        file_open(&mark, index_path(node, uuid, UNFINISHED_NAME, scratch), FILE_CREATE, err) &&
        folder_sync(folder, err);
    file_close(&mark);
    arena_free(scratch);
    return ok;
}

Index *index_build_aside(Node *node, const IndexMeta *meta, Error *err)
{
    Arena *scratch = arena_create(NULL);
    Index *index = index_new(node, meta, NULL);
    index->routes = route_table_create(NULL, (size_t)meta->shard_count);
    bool ok = index_begin_files(node, meta->uuid, err);
    for (int number = 0; ok && number < meta->shard_count; number++)
        ok = open_aside(index, number, scratch, err);
    arena_free(scratch);
    if (ok)
        return index;
    index->deleted = true;
    index_release(index);
    return NULL;
}

bool index_keep_files(Node *node, Str uuid, Error *err)
{
    Arena *scratch = arena_create(NULL);
    bool ok = file_remove(index_path(node, uuid, UNFINISHED_NAME, scratch), err) &&
              folder_sync(index_path(node, uuid, "", scratch), err);
    arena_free(scratch);
    return ok;
}

/* A folder that no metadata names may be the only copy of something, so it is only reported. */
bool node_tidy_index_folders(Node *node, const ClusterState *state, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const char *folder = arena_format(scratch, "%s/indices", node->data_path).ptr;
    StrList names = {0};
    bool ok = folder_create(folder, err) && folder_list(folder, scratch, &names, err);
    StrMap known = {0};
    for (size_t i = 0; i < state->len; i++)
        str_map_put(scratch, &known, state->items[i]->uuid, state->items[i]);
    VEC_FOR_EACH(name, &names) {
        Error ignored;
        bool unfinished;
        if (str_map_get(&known, *name))
            continue;
        if (cluster_state_has_tombstone(state, *name) ||
            (file_exists(index_path(node, *name, UNFINISHED_NAME, scratch), &unfinished,
                         &ignored) &&
             unfinished))
            index_remove_files(node, *name);
        else
            log_warn("[%s/%s] belongs to no index, and is left alone", folder, name->ptr);
    }
    arena_free(scratch);
    return ok;
}
