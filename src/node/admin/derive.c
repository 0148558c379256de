#include "node/admin/derive.h"
#include "base/cpu.h"
#include "cluster/resolve.h"
#include "node/admin/create.h"
#include "node/change.h"
#include "node/index_internal.h"

bool derivation_open(Derivation *derivation, Node *node, Str source, Error *err)
{
    Arena *arena = derivation->task->arena;
    if (!(derivation->source = node_index(node, source, arena, err)))
        return false;
    index_await_writes(derivation->source);
    const IndexMeta *meta = derivation->source_meta = index_meta(derivation->source, arena);
    return blocks_check(meta, ACCESS_READ, err) &&
           (!meta->closed || error_index_closed(err, meta->name));
}

/* The target's metadata is not committed yet. */
bool derivation_plan(Derivation *derivation, Node *node, Str target, const IndexRecipe *recipe,
                     Error *err)
{
    Change change = change_begin(node);
    const IndexMeta *meta = change_create_exactly(&change, target, recipe, err);
    derivation->meta = meta ? index_meta_hold(meta, derivation->task->arena) : NULL;
    change_end(&change);
    return derivation->meta != NULL;
}

static bool fill_from_shard(void *context, size_t number, Error *err)
{
    const Derivation *derivation = context;
    Shard *shard = index_shard(derivation->source, (int)number, err);
    View *view = shard && shard_refresh(shard, err) ? shard_acquire_view(shard, err) : NULL;
    if (!view)
        return false;
    Arena *arena = arena_create_child(derivation->task->arena);
    bool ok = derivation->fill(derivation, (int)number, view, arena, err);
    arena_free(arena);
    view_release(view);
    return ok;
}

static bool flush_shard(void *context, size_t number, Error *err)
{
    Shard *shard = index_shard(((const Derivation *)context)->target, (int)number, err);
    return shard_refresh(shard, err) && shard_flush(shard, err);
}

static bool publish_target(Derivation *derivation, Node *node, Error *err)
{
    Change change = change_begin(node);
    change.prepared = derivation->target;
    bool ok = change_check_name(&change, derivation->meta->name, err) &&
              change_put(&change, index_meta_retain(derivation->meta)) &&
              cluster_drop_tombstone(node->cluster, derivation->meta->uuid, err);
    change.renames = true;
    ok = ok && change_commit(&change, err);
    derivation->target = change.prepared;
    change_end(&change);
    return ok;
}

bool derivation_run(Derivation *derivation, Node *node, Error *err)
{
    size_t source_shards = (size_t)index_shard_count(derivation->source);
    /* The tombstone lets the next start clear away an index that a crash cut short. */
    bool ok = cluster_put_tombstone(node->cluster, derivation->meta, err) &&
              (derivation->target = index_create(node, derivation->meta, err)) &&
              cpu_parallel(source_shards, fill_from_shard, derivation, err) &&
              cpu_parallel((size_t)derivation->meta->shard_count, flush_shard, derivation, err) &&
              publish_target(derivation, node, err);
    if (derivation->target) {
        derivation->target->deleted = true;
        index_release(derivation->target);
    }
    return ok;
}
