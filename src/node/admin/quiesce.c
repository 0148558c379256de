#include "node/admin/quiesce.h"
#include "base/map.h"
#include "node/node.h"
#include "node/search/pins.h"
#include "node/shard_name.h"

static bool quiesce_here(Node *node, Index *index, Arena *arena, Error *err)
{
    index_await_writes(index);
    const IndexMeta *meta = index_meta(index, arena);
    if (!meta->closed)
        return true;
    pins_drop_index(node->pins, meta->uuid);
    bool ok = true;
    for (int number = 0; ok && number < meta->shard_count; number++) {
        Arena *holder = arena_create(NULL);
        Shard *shard = index_shard(index, number, holder, err);
        ok = !shard || !shard_check(shard, err) ||
             (shard_refresh(shard, err) && shard_flush(shard, err));
        arena_free(holder);
    }
    return ok;
}

static bool on_quiesce(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Transfer in = {.in = request->in, .arena = arena, .err = err};
    while (transfer_bytes_left(&in)) {
        ShardName name = {0};
        transfer_shard_name(&in, &name);
        Index *index = shard_name_resolve(request->node, name, arena, err);
        if (index && !quiesce_here(request->node, index, arena, err))
            return false;
    }
    return transfer_end(&in, "indices to quiesce");
}

const PeerAction quiesce_action = {"indices/quiesce", on_quiesce, PEER_RESERVED};

static void note_primaries(Index *index, Arena *arena, StrMap *nodes)
{
    for (int number = 0; number < index_shard_count(index); number++) {
        const Copy *primary = route_primary(index_route(index, number, arena));
        if (primary)
            str_map_put(arena, nodes, primary->node, index);
    }
}

static bool matters(const PeerCall *call, const StrMap *primaries)
{
    return call->error &&
           (str_map_get(primaries, call->node) ||
            (call->error->kind != ERR_NODE_LOST && call->error->kind != ERR_NODE_UNREACHABLE));
}

bool node_quiesce(Node *node, IndexMetaList indices, Error *err)
{
    Arena *scratch = arena_create(NULL);
    Buf body = {0};
    StrMap primaries = {0};
    int64_t revision = 0;
    VEC_FOR_EACH(listed, &indices) {
        Index *index = node_index(node, (*listed)->name, scratch, err);
        const IndexMeta *meta = index ? index_meta(index, scratch) : NULL;
        if (!meta || !(meta->closed || meta->blocks & ACCESS_WRITE))
            continue;
        ShardName name = shard_name_of(index, 0);
        transfer_shard_name(&(Transfer){.out = &body}, &name);
        note_primaries(index, scratch, &primaries);
        revision = MAX(revision, meta->revision);
    }
    VEC(PeerCall) calls = {0};
    PeerCall call = {str_from(node->id), &quiesce_action, revision, .body = buf_str(&body)};
    vec_push(scratch, &calls, call);
    const Members *members = cluster_state(node->cluster, scratch)->members;
    VEC_FOR_EACH(member, members) {
        call.node = member->id;
        if (!str_is(member->id, node->id))
            vec_push(scratch, &calls, call);
    }
    if (body.len)
        peer_call_all(node, calls.items, calls.len, scratch, NULL, NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < calls.len; i++)
        if (!(ok = !matters(&calls.items[i], &primaries)))
            *err = *calls.items[i].error;
    buf_free(&body);
    arena_free(scratch);
    return ok;
}
