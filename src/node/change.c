#include "node/change.h"
#include "base/cpu.h"
#include "base/log.h"
#include "cluster/groups.h"
#include "node/index_internal.h"
#include "node/lifecycle/runner.h"
#include "node/search/pins.h"
#include <inttypes.h>
#include <stdlib.h>

Change change_begin(Node *node)
{
    Change change = {.node = node, .held_slot = cpu_pause(), .scratch = arena_create(NULL)};
    pthread_mutex_lock(&node->change_lock);
    change.state = cluster_state(node->cluster, change.scratch);
    return change;
}

void change_end(Change *change)
{
    pthread_mutex_unlock(&change->node->change_lock);
    lifecycle_wake(change->node->lifecycle);
    arena_free(change->scratch);
    cpu_resume(change->held_slot);
}

const IndexMeta *change_index(const Change *change, Str name)
{
    const IndexEdit *edit = str_map_get(&change->edits, name);
    return edit ? edit->after : cluster_state_index(change->state, name);
}

static void record(Change *change, Str name, IndexMeta *after)
{
    IndexEdit edit = {name, cluster_state_index(change->state, name), after};
    str_map_put(change->scratch, &change->edits, name,
                arena_copy(change->scratch, &edit, sizeof edit));
}

bool change_put(Change *change, IndexMeta *meta)
{
    if (!meta)
        return false;
    record(change, index_meta_hold(meta, change->scratch)->name, meta);
    index_meta_release(meta);
    return true;
}

IndexMeta *change_copy(Change *change, const IndexMeta *meta)
{
    IndexMeta *copy = index_meta_copy(meta);
    change_put(change, copy);
    return copy;
}

void change_set_aliases(Change *change, IndexMeta *meta, const Aliases *aliases)
{
    meta->aliases = aliases_copy(meta->arena, aliases);
    change->renames |= aliases->len > 0;
}

bool change_merge_mapping(Change *change, const IndexMeta *meta, const Json *update, Error *err)
{
    IndexMeta *next = index_meta_with_mapping(meta, update, err);
    if (!next || next->mapping_version != meta->mapping_version)
        return change_put(change, next);
    index_meta_release(next);
    return true;
}

void change_drop(Change *change, const IndexMeta *meta)
{
    record(change, meta->name, NULL);
}

void change_put_stream(Change *change, const DataStream *stream)
{
    JsonWriter out = {0};
    stream_encode(stream, &out);
    vec_push(change->scratch, &change->streams,
             (DefinitionEdit){DEFINITION_DATA_STREAM, stream->name,
                              buf_move_to_arena(&out.buf, change->scratch)});
    change->renames = true;
}

void change_drop_stream(Change *change, Str name)
{
    vec_push(change->scratch, &change->streams,
             (DefinitionEdit){DEFINITION_DATA_STREAM, name, STR_NONE});
}

static int64_t open_shards(const ClusterState *state)
{
    int64_t count = 0;
    for (size_t i = 0; i < state->len; i++)
        count += state->items[i]->closed ? 0 : state->items[i]->shard_count;
    return count;
}

static bool define_streams(const Change *change, IndexEdits edits, ClusterState *next, Error *err)
{
    VEC_FOR_EACH(edit, &change->streams)
        if (!cluster_state_define(next, edit, err))
            return false;
    if (next->definitions[DEFINITION_DATA_STREAM]->len == 0)
        return true;
    VEC_FOR_EACH(edit, &edits) {
        const DataStream *owner = cluster_state_owner(next, edit->name);
        if (owner && !stream_check_span(owner, edit->after, err))
            return false;
    }
    return true;
}

static bool check_state(const Change *change, const ClusterState *next, Error *err)
{
    int64_t before = open_shards(change->state), after = open_shards(next);
    int64_t limit = node_setting_int(change->node, &setting_max_shards);
    if (after > before && after > limit)
        return error_set(err, ERR_VALIDATION,
                         "Validation Failed: 1: this action would add [%" PRId64
                         "] shards, but this cluster currently has [%" PRId64 "]/[%" PRId64
                         "] maximum normal shards open;",
                         after - before, before, limit);
    return !change->renames || cluster_state_check_groups(next, err);
}

/* An index is listed before a state names it, and until none does. */
static bool list_new_indices(Change *change, IndexEdits edits, Error *err)
{
    VEC_FOR_EACH(edit, &edits) {
        if (edit->before)
            continue;
        Index *index = change->prepared;
        change->prepared = NULL;
        if (!index && !(index = index_create(change->node, edit->after, err)))
            return false;
        index_list_add(change->node, index);
    }
    return true;
}

/* Makes an index agree with the state. Its files stay unless the store surely lacks it. */
static void follow_state(const Change *change, const IndexEdit *edit, bool certain)
{
    Node *node = change->node;
    Index *index = index_list_hold(node, edit->name, change->scratch);
    const IndexMeta *meta = cluster_state_index(change->state, edit->name);
    if (!index)
        return;
    if (meta) {
        index_set_meta(index, meta);
        if (!edit->before)
            log_info("[%.*s] created with %d shard(s)", STR_ARG(meta->name), meta->shard_count);
        return;
    }
    index->deleted = certain;
    index_list_remove(node, index);
    index_interrupt(index);
    pins_drop_index(node->pins, index->uuid);
    if (certain && edit->before)
        log_info("[%.*s] deleted", STR_ARG(edit->name));
    index_release(index);
}

bool change_commit(Change *change, Error *err)
{
    Cluster *cluster = change->node->cluster;
    IndexEdits edits = {0};
    VEC_FOR_EACH(entry, &change->edits)
        vec_push(change->scratch, &edits, *(IndexEdit *)entry->value);
    if (edits.len + change->streams.len == 0)
        return true;
    if (edits.len)
        qsort(edits.items, edits.len, sizeof(IndexEdit), str_compare_indirect);
    ClusterState *next = cluster_state_edited(change->state, edits);
    bool certain = true;
    bool ok = define_streams(change, edits, next, err) && check_state(change, next, err) &&
              list_new_indices(change, edits, err) &&
              cluster_commit_indices(cluster, edits, change->streams, next, &certain, err);
    cluster_state_release(next);
    change->state = cluster_state(cluster, change->scratch);
    change->edits = (StrMap){0};
    change->streams = (DefinitionEdits){0};
    VEC_FOR_EACH(edit, &edits)
        follow_state(change, edit, certain);
    return ok;
}
