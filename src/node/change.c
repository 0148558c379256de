#include "node/change.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/wait.h"
#include "cluster/allocation/allocation.h"
#include "cluster/allocation/expansion.h"
#include "cluster/groups.h"
#include "node/copy/primary.h"
#include "node/follow.h"
#include "node/index/files.h"
#include <inttypes.h>
#include <stdlib.h>

enum { PRIMARY_START_MILLIS = 30000, REPLICA_START_MILLIS = 2000 };

Change change_begin(Node *node)
{
    Change change = {.node = node, .held_slot = cpu_pause(), .scratch = arena_create(NULL)};
    cluster_begin_editing(node->cluster);
    change.state = cluster_state(node->cluster, change.scratch);
    return change;
}

/* Only for copies that have a node. Whoever needs the others waits for them. */
static void await_start(Index *index, int number, int64_t start_millis)
{
    Arena *holder = arena_create(NULL);
    int copies = (int)index_route(index, number, holder)->copies.len;
    PrimaryWait waits[] = {
        {.until_millis = start_millis + PRIMARY_START_MILLIS},
        {.least_copies = copies, .until_millis = start_millis + REPLICA_START_MILLIS}};
    for (int i = 0; i < MIN(copies, 2); i++) {
        PrimaryPlace place;
        Error ignored;
        index_locate_primary(index, number, waits[i], holder, &place, &ignored);
        arena_reset(holder);
    }
    arena_free(holder);
}

void change_end(Change *change)
{
    Node *node = change->node;
    int64_t revision = cluster_end_editing(node->cluster), start_millis = clock_millis();
    VEC_FOR_EACH(index, &change->created)
        for (int number = 0; number < index_shard_count(*index); number++)
            await_start(*index, number, start_millis);
    if (revision)
        node_await_peers(node, change->created.len ? cluster_revision(node->cluster) : revision);
    arena_free(change->scratch);
    if (change->has_dropped)
        errands_await(&node->closing);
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
    if (!cluster_state_define(next, change->streams, err))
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

bool change_check_shard_limit(Node *node, const ClusterState *state, const ClusterState *next,
                              Error *err)
{
    int64_t before = open_shards(state), after = open_shards(next);
    int64_t limit = MIN(node_setting_int(node, &setting_max_shards), INT32_MAX) *
                    (int64_t)MAX(next->members->len, 1);
    if (after > before && after > limit)
        return error_invalid_request(err,
                                     "this action would add [%" PRId64
                                     "] shards, but this cluster currently has [%" PRId64
                                     "]/[%" PRId64 "] maximum normal shards open",
                                     after - before, before, limit);
    return true;
}

static bool check_state(const Change *change, const ClusterState *next, Error *err)
{
    return change_check_shard_limit(change->node, change->state, next, err) &&
           (!change->renames || cluster_state_check_groups(next, err));
}

/* A primary on this node is made first, so that a failure leaves no index behind. */
static bool place_new_indices(const Change *change, const ClusterState *next, RouteEdits *routes,
                              Error *err)
{
    Node *node = change->node;
    if (change->placed.len) {
        *routes = change->placed;
        return true;
    }
    Settings settings = node_settings_now(node, change->scratch);
    *routes = allocation_place_new(next, &settings, change->scratch);
    VEC_FOR_EACH(edit, routes) {
        ShardRoute *draft = route_draft(edit->route, change->scratch);
        const Copy *primary = route_primary(draft);
        edit->route = draft;
        if ((change->prepared || (primary && str_is(primary->node, node->id))) &&
            !index_prepare_primary(node, edit->number, change->prepared, draft, change->scratch,
                                   err))
            return false;
    }
    return true;
}

static void expand_replicas(const Change *change, IndexEdits edits)
{
    Settings settings = node_settings_now(change->node, change->scratch);
    VEC_FOR_EACH(edit, &edits)
        if (edit->after)
            expansion_apply(edit->after, change->state->members, &settings, change->scratch);
}

static bool is_new(const IndexEdit *edit)
{
    return edit->after && !edit->after->revision;
}

static void note_outcome(Change *change, const IndexEdit *edit, const Error *failure)
{
    change->has_dropped |= !edit->after;
    if (!is_new(edit))
        return;
    if (failure && failure->kind != ERR_NO_LEADER)
        index_remove_files(change->node, edit->after->uuid);
    Error ignored;
    Index *index = failure ? NULL : node_index(change->node, edit->name, change->scratch, &ignored);
    if (!index)
        return;
    log_info("[%.*s] created with %d shard(s)", STR_ARG(edit->name), edit->after->shard_count);
    vec_push(change->scratch, &change->created, index);
}

bool change_commit(Change *change, Error *err)
{
    Cluster *cluster = change->node->cluster;
    MetadataEdits edits = {.definitions = change->streams};
    bool creates = false;
    VEC_FOR_EACH(entry, &change->edits) {
        vec_push(change->scratch, &edits.indices, *(IndexEdit *)entry->value);
        creates |= is_new(entry->value);
    }
    if (edits.indices.len + edits.definitions.len == 0)
        return true;
    if (edits.indices.len)
        qsort(edits.indices.items, edits.indices.len, sizeof(IndexEdit), str_compare_indirect);
    expand_replicas(change, edits.indices);
    ClusterState *next = cluster_state_edited(change->state, edits.indices);
    bool ok = define_streams(change, edits.indices, next, err) && check_state(change, next, err) &&
              (!creates || place_new_indices(change, next, &edits.routes, err)) &&
              cluster_commit_edits(cluster, &edits, err);
    cluster_state_release(next);
    change->state = cluster_state(cluster, change->scratch);
    change->edits = (StrMap){0};
    change->streams = (DefinitionEdits){0};
    change->placed = (RouteEdits){0};
    VEC_FOR_EACH(edit, &edits.indices)
        note_outcome(change, edit, ok ? NULL : err);
    return ok;
}
