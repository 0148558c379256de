#include "node/index/indices.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/admin/create.h"
#include "node/change.h"
#include "node/index/internal.h"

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

void index_list_add(Node *node, Index *index)
{
    pthread_mutex_lock(&node->indices_lock);
    size_t at = list_position(node, index->name);
    vec_reserve(NULL, &node->indices, node->indices.len + 1);
    Index **items = node->indices.items;
    memmove(items + at + 1, items + at, (node->indices.len++ - at) * sizeof(Index *));
    items[at] = index;
    pthread_mutex_unlock(&node->indices_lock);
}

void index_list_remove(Node *node, Index *index)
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

Index *index_list_hold(Node *node, Str name, Arena *arena)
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

/* NULL if the index has been deleted since the state was taken. A newer state then says what its
 * names stand for. */
static Index *hold_index(Node *node, const IndexMeta *meta, Arena *arena)
{
    Index *index = index_list_hold(node, meta->name, arena);
    return index && str_equals(index->uuid, meta->uuid) ? index : NULL;
}

/* The list runs ahead of the state only while news later than `seen` is being taken in. A node that
 * is stopping may no longer list the indices of newer states. */
static bool may_look_again(const Node *node, int64_t seen, Error *err)
{
    enum { NEWS_MILLIS = 100 };
    cluster_await_revision(node->cluster, seen + 1, NEWS_MILLIS);
    return !node->stopping || error_set(err, ERR_CANCELLED, "node is stopping");
}

Index *index_list_hold_exactly(Node *node, Str name, Str uuid, Arena *arena, Error *err)
{
    Index *index = index_list_hold(node, name, arena);
    if (index && str_equals(index->uuid, uuid))
        return index;
    error_index_not_found(err, name);
    return NULL;
}

Index *node_index(Node *node, Str name, Arena *arena, Error *err)
{
    const IndexMeta *meta = cluster_state_index(cluster_state(node->cluster, arena), name);
    Index *index = meta ? hold_index(node, meta, arena) : NULL;
    if (!index)
        error_index_not_found(err, name);
    return index;
}

bool node_resolve_single(Node *node, Str name, Access access, bool may_create, Arena *arena,
                         SingleIndex *single, Error *err)
{
    *single = (SingleIndex){0};
    while (!single->index) {
        Str expanded = name;
        GroupMember member;
        int64_t seen = cluster_revision(node->cluster);
        if (!name_expand_dates(&expanded, clock_epoch_millis(), arena, err))
            return false;
        if (resolve_single(cluster_state(node->cluster, arena), expanded, access, &member, err)) {
            *single = (SingleIndex){hold_index(node, member.index, arena), member.alias};
            if (!single->index && !may_look_again(node, seen, err))
                return false;
        } else if (!may_create || err->kind != ERR_INDEX_NOT_FOUND ||
                   !node_auto_create_index(node, name, err)) {
            return false;
        }
    }
    return true;
}

bool node_resolve(Node *node, StrList expressions, IndicesOptions options, Arena *arena,
                  IndexList *indices, Error *err)
{
    IndexMetaList metas;
    int64_t seen;
    do {
        seen = cluster_revision(node->cluster);
        if (!resolve_indices(cluster_state(node->cluster, arena), expressions, options, arena,
                             &metas, err))
            return false;
        *indices = (IndexList){0};
        VEC_FOR_EACH(meta, &metas) {
            Index *index = hold_index(node, *meta, arena);
            if (index)
                vec_push(arena, indices, index);
        }
    } while (indices->len < metas.len && may_look_again(node, seen, err));
    return indices->len == metas.len;
}

bool node_resolve_search(Node *node, StrList expressions, StrList routing, IndicesOptions options,
                         Arena *arena, ScopedIndices *indices, Error *err)
{
    IndexScopes scopes;
    int64_t seen;
    do {
        seen = cluster_revision(node->cluster);
        if (!resolve_scopes(cluster_state(node->cluster, arena), expressions, routing, options,
                            arena, &scopes, err))
            return false;
        *indices = (ScopedIndices){0};
        VEC_FOR_EACH(scope, &scopes) {
            Index *index = hold_index(node, scope->meta, arena);
            if (index)
                vec_push(arena, indices, (ScopedIndex){index, *scope});
        }
    } while (indices->len < scopes.len && may_look_again(node, seen, err));
    return indices->len == scopes.len;
}

bool index_extend_mapping(Index *index, const Json *update, int64_t version, Error *err)
{
    Change change = change_begin(index->node);
    const IndexMeta *meta = cluster_state_index(change.state, index->name);
    bool ok;
    if (!meta || !str_equals(meta->uuid, index->uuid))
        ok = error_index_not_found(err, index->name);
    else
        ok = meta->mapping_version != version ||
             (blocks_check(meta, ACCESS_WRITE_METADATA, err) &&
              change_merge_mapping(&change, meta, update, err) && change_commit(&change, err));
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
