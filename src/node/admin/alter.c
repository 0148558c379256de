#include "node/admin/alter.h"
#include "cluster/permit.h"
#include "node/admin/quiesce.h"
#include "node/change.h"
#include "node/index/indices.h"
#include "node/stream/streams.h"
#include "node/veil/veil.h"

static bool select_indices(const Change *change, IndexSelection selection, unsigned access,
                           Arena *arena, IndexMetaList *indices, Error *err)
{
    selection.options.access = access;
    selection.options.allow_closed = true;
    return resolve_indices(cluster_state(change->node->cluster, arena), selection.expressions,
                           selection.options, arena, indices, err);
}

static bool only_blocks(const Settings *settings)
{
    VEC_FOR_EACH(entry, settings)
        if (!str_starts_with(entry->name, STR("index.blocks.")))
            return false;
    return true;
}

static bool put_settings(Change *change, const IndexMeta *meta, const SettingsUpdate *update,
                         Error *err)
{
    Settings own = {0};
    VEC_FOR_EACH(entry, &update->settings)
        if (!update->preserve_existing || !settings_find(&meta->settings, entry->name))
            settings_put_entry(change->scratch, &own, entry);
    return change_put(change,
                      index_meta_with_settings(meta, &own, meta->closed || update->reopen, err));
}

bool node_alter_settings(Node *node, IndexSelection selection, const SettingsUpdate *update,
                         Arena *arena, IndexMetaList *indices, Error *err)
{
    /* A block must not refuse its own removal. */
    unsigned access = only_blocks(&update->settings) ? 0 : ACCESS_WRITE_METADATA;
    Change change = change_begin(node);
    bool ok = select_indices(&change, selection, access, arena, indices, err);
    for (size_t i = 0; ok && i < indices->len; i++)
        ok = put_settings(&change, indices->items[i], update, err);
    ok = ok && change_commit(&change, err);
    change_end(&change);
    return ok && node_quiesce(node, *indices, err);
}

bool node_set_closed(Node *node, IndexSelection selection, bool closed, Arena *arena,
                     IndexMetaList *indices, Error *err)
{
    Change change = change_begin(node);
    bool ok = select_indices(&change, selection, ACCESS_WRITE_METADATA, arena, indices, err);
    for (size_t i = 0; ok && i < indices->len; i++)
        if (indices->items[i]->closed != closed)
            change_copy(&change, indices->items[i])->closed = closed;
    ok = ok && change_commit(&change, err);
    change_end(&change);
    return ok && node_quiesce(node, *indices, err);
}

static bool name_writers(const Change *change, StrList *names, Error *err)
{
    StrList writers = {arena_array(change->scratch, Str, names->len), names->len};
    for (size_t i = 0; i < names->len; i++) {
        const IndexGroup *group =
            name_is_permitted(change->state, USE_AS_REQUESTED, names->items[i], NULL)
                ? cluster_state_group(change->state, names->items[i])
                : NULL;
        if (group && !group->writer)
            return error_no_write_index(err, group->name);
        writers.items[i] = group ? group->writer->index->name : names->items[i];
    }
    *names = writers;
    return true;
}

bool node_alter_mappings(Node *node, IndexSelection selection, const Json *update,
                         bool writers_only, Error *err)
{
    Change change = change_begin(node);
    IndexMetaList indices = {0};
    bool ok =
        (!writers_only || name_writers(&change, &selection.expressions, err)) &&
        select_indices(&change, selection, ACCESS_WRITE_METADATA, change.scratch, &indices, err);
    /* A `copy_to` that is set and later removed would leave hidden values in a visible field. */
    for (size_t i = 0; ok && i < indices.len; i++)
        ok = veil_forbid_with_hidden_fields(change.state, indices.items[i]->name,
                                            "changing the mapping", change.scratch, err) &&
             change_merge_mapping(&change, indices.items[i], update, err);
    ok = ok && change_commit(&change, err);
    change_end(&change);
    return ok;
}

bool node_delete_indices(Node *node, IndexSelection selection, Error *err)
{
    Change change = change_begin(node);
    IndexMetaList indices = {0};
    selection.options.ignore_aliases = true;
    bool ok = select_indices(&change, selection, ACCESS_DROP, change.scratch, &indices, err);
    for (size_t i = 0; ok && i < indices.len; i++)
        ok = index_check_deletable(change.state, indices.items[i], err);
    /* One at a time, which needs little room on the disk. */
    for (size_t i = 0; ok && i < indices.len; i++)
        ok = change_delete_index(&change, indices.items[i], err);
    change_end(&change);
    return ok;
}
