#include "node/backup/restore/plan.h"

static const RestoredIndex *find_restored(const RestorePlan *plan, Str name)
{
    size_t at =
        str_lower_bound(plan->indices.items, plan->indices.len, sizeof(RestoredIndex), name);
    return at < plan->indices.len && str_equals(plan->indices.items[at].name, name)
               ? &plan->indices.items[at]
               : NULL;
}

static bool check_index(const RestoredIndex *index, const ClusterState *state, Error *err)
{
    const IndexMeta *old = cluster_state_index(state, index->name);
    if (!old)
        return true;
    if (!old->closed)
        return error_set(err, ERR_SNAPSHOT_RESTORE,
                         "cannot restore index [%.*s] because an open index with same name already "
                         "exists in the cluster. Close or delete it, or give [rename_pattern] and "
                         "[rename_replacement]",
                         STR_ARG(index->name));
    if (old->shard_count != index->meta->shard_count)
        return error_set(err, ERR_SNAPSHOT_RESTORE,
                         "cannot restore index [%.*s] with [%d] shards over one with [%d]",
                         STR_ARG(index->name), index->meta->shard_count, old->shard_count);
    return blocks_check(old, ACCESS_DROP, err);
}

/* A stream that is itself restored must not lose an index. Any other keeps those replaced. */
static bool follow_stream(const RestorePlan *plan, const DataStream *old, Arena *arena,
                          DefinitionEdits *edits, Error *err)
{
    DataStream stream = stream_copy(old, arena);
    size_t replaced = 0;
    VEC_FOR_EACH(index, &stream.indices) {
        const RestoredIndex *restored = find_restored(plan, (*index)->name);
        replaced += restored != NULL;
        if (restored)
            *index = restored->meta;
    }
    VEC_FOR_EACH(restored, &plan->streams)
        if (str_equals(restored->name, old->name))
            return replaced == stream.indices.len ||
                   error_set(err, ERR_SNAPSHOT_RESTORE,
                             "cannot restore data stream [%.*s] because it exists, with indices "
                             "that the snapshot lacks. Delete it, or give [rename_pattern] and "
                             "[rename_replacement]",
                             STR_ARG(old->name));
    if (replaced) {
        JsonWriter out = {0};
        stream_encode(&stream, &out);
        vec_push(arena, edits,
                 (DefinitionEdit){DEFINITION_DATA_STREAM, old->name,
                                  buf_move_to_arena(&out.buf, arena)});
    }
    return true;
}

static void replace_kind(const SavedDefinitions *saved, const GlobalKind *global,
                         const Definitions *present, Arena *arena, DefinitionEdits *edits)
{
    StrMap names = {0};
    VEC_FOR_EACH(definition, saved) {
        if (!str_is(definition->kind, definition_kind_prefix(global->kind)))
            continue;
        const Definition *old = definitions_find(present, definition->name);
        str_map_put(arena, &names, definition->name, definition);
        if (!old || !str_equals(old->body->text, definition->body))
            vec_push(arena, edits,
                     (DefinitionEdit){global->kind, definition->name, definition->body});
    }
    VEC_FOR_EACH(old, present)
        if (!global->is_merged && !str_map_get(&names, (*old)->name))
            vec_push(arena, edits, (DefinitionEdit){global->kind, (*old)->name, STR_NONE});
}

static bool list_definitions(const RestorePlan *plan, const ClusterState *state, Arena *arena,
                             DefinitionEdits *edits, Error *err)
{
    DataStreams streams = cluster_state_streams(state);
    *edits = (DefinitionEdits){0};
    VEC_FOR_EACH(stream, &streams)
        if (!follow_stream(plan, *stream, arena, edits, err))
            return false;
    VEC_FOR_EACH(stream, &plan->streams)
        vec_push(arena, edits,
                 (DefinitionEdit){DEFINITION_DATA_STREAM, stream->name, stream->body});
    for (size_t i = 0; plan->global_state && i < global_kinds.len; i++)
        replace_kind(plan->global_state, &global_kinds.items[i],
                     state->definitions[global_kinds.items[i].kind], arena, edits);
    return true;
}

static void release_state(void *state)
{
    cluster_state_release(state);
}

const ClusterState *restore_apply(const RestorePlan *plan, const ClusterState *state, Arena *arena,
                                  DefinitionEdits *definitions, Error *err)
{
    IndexEdits edits = {0};
    VEC_FOR_EACH(index, &plan->indices) {
        if (!check_index(index, state, err))
            return NULL;
        vec_push(arena, &edits,
                 (IndexEdit){index->name, cluster_state_index(state, index->name), index->meta});
    }
    if (!list_definitions(plan, state, arena, definitions, err))
        return NULL;
    ClusterState *next = cluster_state_edited(state, edits);
    arena_defer(arena, release_state, next);
    if (!cluster_state_define(next, *definitions, err))
        return NULL;
    return cluster_state_check_groups(next, err) ? next : NULL;
}
