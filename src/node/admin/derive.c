#include "node/admin/derive.h"
#include "base/cpu.h"
#include "cluster/resolve.h"
#include "node/admin/borrowed_view.h"
#include "node/admin/create.h"
#include "node/admin/quiesce.h"
#include "node/change.h"
#include "node/index/files.h"
#include "node/index/internal.h"
#include "node/veil/veil.h"
#include "security/warrant.h"
#include <stdlib.h>

bool derivation_open(Derivation *derivation, Node *node, Str source, Error *err)
{
    Arena *arena = derivation->task->arena;
    if (!(derivation->source = node_index(node, source, arena, err)))
        return false;
    const IndexMeta *meta = derivation->source_meta = index_meta(derivation->source, arena);
    Veil veil = veil_of(node, meta, derivation->task, arena);
    return veil_forbid(&veil, "cloning, resizing or downsampling", err) &&
           blocks_check(meta, ACCESS_READ, err) &&
           (!meta->closed || error_index_closed(err, meta->name)) &&
           node_quiesce(node, (IndexMetaList){&meta, 1, 1}, err);
}

/* The target's metadata is not committed yet. */
bool derivation_plan(Derivation *derivation, Node *node, Str target, const IndexRecipe *recipe,
                     Error *err)
{
    Change change = change_begin(node);
    bool allowed =
        warrant_check_new_name(change.state, derivation->source_meta->name, target, err) &&
        warrant_check_aliases(change.state, target, &recipe->aliases, err);
    const IndexMeta *meta = allowed ? change_create_exactly(&change, target, recipe, err) : NULL;
    derivation->meta = meta ? index_meta_hold(meta, derivation->task->arena) : NULL;
    change_end(&change);
    return derivation->meta != NULL;
}

static bool fill_from_shard(void *context, size_t number, Error *err)
{
    const Derivation *derivation = context;
    Arena *arena = arena_create_child(derivation->task->arena);
    char *folder = shard_folder(derivation->source->node, derivation->meta->uuid, 0);
    const char *path = arena_format(arena, "%s.borrowed-%zu", folder, number).ptr;
    free(folder);
    const View *view =
        index_borrow_view(derivation->source, (int)number, path, derivation->task, arena, err);
    bool ok = view && derivation->fill(derivation, (int)number, view, arena, err);
    arena_free(arena);
    return ok;
}

static bool flush_shard(void *context, size_t number, Error *err)
{
    Shard *shard = derivation_shard(context, (int)number);
    return shard_refresh(shard, err) && shard_flush(shard, err);
}

Shard *derivation_shard(const Derivation *derivation, int number)
{
    return derivation->target->copies[number].shard;
}

static bool publish_target(const Derivation *derivation, Node *node, Error *err)
{
    Change change = change_begin(node);
    change.prepared = change.renames = true;
    bool ready = change_check_name(&change, derivation->meta->name, err) &&
                 change_put(&change, index_meta_retain(derivation->meta)) &&
                 index_keep_files(node, derivation->meta->uuid, err);
    if (!ready)
        index_remove_files(node, derivation->meta->uuid);
    bool ok = ready && change_commit(&change, err);
    change_end(&change);
    return ok;
}

bool derivation_run(Derivation *derivation, Node *node, Error *err)
{
    size_t source_shards = (size_t)index_shard_count(derivation->source);
    if (!(derivation->target = index_build_aside(node, derivation->meta, err)))
        return false;
    bool ok = cpu_parallel(source_shards, fill_from_shard, derivation, err) &&
              cpu_parallel((size_t)derivation->meta->shard_count, flush_shard, derivation, err);
    derivation->target->deleted = !ok;
    index_release(derivation->target);
    derivation->target = NULL;
    return ok && publish_target(derivation, node, err);
}
