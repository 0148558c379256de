#include "node/search/holder/grip.h"
#include "node/index/internal.h"
#include "node/search/holder/messages.h"
#include "node/search/pins.h"
#include "node/search/placement.h"

typedef struct NamedIndex {
    Str name, uuid, far_name;
    const WrittenQuery *filter;
} NamedIndex;

typedef VEC(NamedIndex) NamedIndices;

static void transfer_grip(Transfer *t, Grip *grip)
{
    transfer_up_to(t, &grip->kind, PIN_SEARCH);
    transfer_str(t, &grip->id);
    transfer_bool(t, &grip->opens);
    transfer_up_to(t, &grip->keep_alive_millis, KEEP_ALIVE_MAX_MILLIS);
    transfer_up_to(t, &grip->slicing.max, INT32_MAX);
    transfer_up_to(t, &grip->slicing.id, MAX(grip->slicing.max - 1, 0));
    transfer_str(t, &grip->slicing.field);
    transfer_bool(t, &grip->shares_views);
}

static void transfer_indices(Transfer *t, NamedIndices *indices)
{
    transfer_vec(t, indices, SIZE_MAX);
    VEC_FOR_EACH(index, indices) {
        transfer_str(t, &index->name);
        transfer_str(t, &index->uuid);
        transfer_str(t, &index->far_name);
        transfer_written_query(t, &index->filter);
    }
}

static void transfer_shard(Transfer *t, ShardSnapshot *shard)
{
    transfer_up_to(t, &shard->position, UINT32_MAX);
    transfer_up_to(t, &shard->number, INT32_MAX);
    transfer_up_to(t, &shard->rank, INT32_MAX);
    transfer_up_to(t, &shard->peers, INT32_MAX);
}

static int64_t write_shards(const Snapshot *shards, Transfer *t)
{
    int64_t revision = 0;
    NamedIndices indices = {0};
    StrMap places = {0};
    VEC_FOR_EACH(shard, shards) {
        revision = MAX(revision, shard->revision);
        if (str_map_get(&places, shard->index_name))
            continue;
        str_map_put(t->arena, &places, shard->index_name,
                    arena_copy(t->arena, &indices.len, sizeof indices.len));
        vec_push(
            t->arena, &indices,
            (NamedIndex){shard->index_name, shard->meta->uuid, shard->far_name, shard->filter});
    }
    transfer_indices(t, &indices);
    transfer_number(t, shards->len, SIZE_MAX);
    VEC_FOR_EACH(shard, shards) {
        transfer_number(t, *(size_t *)str_map_get(&places, shard->index_name), SIZE_MAX);
        transfer_shard(t, shard);
    }
    return revision;
}

int64_t grip_write(const Snapshot *shards, Arena *scratch, Buf *out)
{
    Error never;
    Grip grip = shards->grip;
    Transfer t = transfer_begin_writing(out, scratch, &never);
    transfer_grip(&t, &grip);
    transfer_end(&t, SEARCH_MESSAGE);
    if (!grip.opens)
        return 0;
    t = transfer_begin_writing(out, scratch, &never);
    int64_t revision = write_shards(shards, &t);
    transfer_end(&t, SEARCH_MESSAGE);
    return revision;
}

/* `holder` keeps the index open. */
static void take_view(PeerRequest *request, const NamedIndex *named, ShardSnapshot *shard,
                      Arena *holder, Grasp *grasp)
{
    Arena *arena = grasp->pin->arena;
    Error err;
    shard->index_name = named->name;
    shard->far_name = named->far_name;
    shard->filter = named->filter;
    shard->index = index_list_hold_exactly(request->node, named->name, named->uuid, holder, &err);
    if (!shard->index || shard->number >= index_shard_count(shard->index)) {
        error_no_copy(&err, shard);
        shard->failure = arena_copy(arena, &err, sizeof err);
        return;
    }
    snapshot_view_here(shard, request->task, arena);
    if (!shard->view)
        grasp->revision =
            MAX(grasp->revision, index_route(shard->index, shard->number, holder)->revision);
}

static bool take_views(PeerRequest *request, Grasp *grasp, Error *err)
{
    Pin *pin = grasp->pin;
    Snapshot *shards = &pin->snapshot;
    Arena *holder = pin->kind == PIN_SEARCH ? pin->arena : request->task->arena;
    NamedIndices indices = {0};
    Transfer t = transfer_begin_reading(&request->in, pin->arena, err);
    transfer_indices(&t, &indices);
    transfer_vec(&t, shards, SIZE_MAX);
    VEC_FOR_EACH(shard, shards) {
        size_t index = transfer_number(&t, 0, SIZE_MAX);
        transfer_shard(&t, shard);
        if (!transfer_require(
                &t, index < indices.len && shard->rank < MAX(shard->peers, 1) &&
                        (shard == shards->items || shard[-1].position < shard->position)) ||
            !transfer_check(&t, task_check(request->task, err)))
            break;
        shard->peers = MAX(shard->peers, 1);
        take_view(request, &indices.items[index], shard, holder, grasp);
    }
    return transfer_end(&t, SEARCH_MESSAGE);
}

bool grip_read(PeerRequest *request, Grasp *grasp, Error *err)
{
    Node *node = request->node;
    Arena *arena = request->task->arena;
    Grip grip = {0};
    Transfer t = transfer_begin_reading(&request->in, arena, err);
    transfer_grip(&t, &grip);
    if (!transfer_end(&t, SEARCH_MESSAGE))
        return false;
    *grasp = (Grasp){
        .pin = grip.opens ? pin_create(node, grip.kind, arena)
                          : pin_use(node, grip.kind, grip.id, grip.keep_alive_millis, arena, err)};
    if (!grasp->pin || (grip.opens && !take_views(request, grasp, err)))
        return false;
    grasp->shards = grasp->pin->snapshot;
    grasp->shards.grip = grip;
    return true;
}

bool grasp_keep(PeerRequest *request, Grasp *grasp, Error *err)
{
    Node *node = request->node;
    Pin *pin = grasp->pin;
    const Grip *grip = &grasp->shards.grip;
    Task *task = request->task;
    if (!grip->opens)
        return true;
    pin->id = arena_copy_str(pin->arena, grip->id);
    if (pin->kind >= PIN_JOB) {
        const Members *members = cluster_state(node->cluster, task->arena)->members;
        const Member *owner = members_find(members, request->sender);
        pin->owner = owner ? arena_copy_str(pin->arena, owner->session) : STR_NONE;
    }
    /* A search's own pin keeps its indices, so that later steps count in their statistics. */
    Snapshot lasting = pin->snapshot;
    if (pin->kind == PIN_SEARCH)
        snapshot_unshare(&lasting, task->arena);
    snapshot_detach(&lasting, pin->arena);
    if (!pin_open(node, pin, err))
        return false;
    /* A caller that has hung up may already have sent its word to close the pin. */
    bool abandoned = task->abandoned && task->abandoned(task->abandoned_context);
    pin_unclaim(node, pin, abandoned ? -1 : grip->keep_alive_millis);
    return !abandoned || error_set(err, ERR_CANCELLED, "task cancelled");
}
