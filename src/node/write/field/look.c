/*   call  = bool announces, varint count, (str id, varint bound_for)*, varint count, label*
 *   reply = varint mark, (found*, varint 0, fate)*
 *   found = varint position + 1, bool live, then str routing or signed version */
#include "node/write/field/look.h"
#include "base/wait.h"
#include "node/node.h"
#include "node/write/field/look_log.h"
#include "node/write/remote/calls.h"
#include "node/write/remote/parcel.h"
#include "node/write/remote/refresh.h"
#include "shard/get.h"
#include "shard/sift.h"

enum { IDS_PER_CHECK = 256 };

typedef struct Look {
    bool announces;
    Sightings ids;
    VEC(ParcelLabel) shards;
} Look;

static void transfer_look(Transfer *t, Look *look)
{
    transfer_bool(t, &look->announces);
    transfer_vec(t, &look->ids, SIZE_MAX);
    for (size_t i = 0; i < look->ids.len && transfer_ok(t); i++) {
        Sighting *sighting = transfer_object(t, (void *)&look->ids.items[i], sizeof *sighting);
        transfer_str(t, &sighting->id);
        transfer_up_to(t, &sighting->bound_for, INT32_MAX);
    }
    transfer_vec(t, &look->shards, SIZE_MAX);
    VEC_FOR_EACH(label, &look->shards)
        transfer_parcel_label(t, label);
    transfer_require(t, look->shards.len > 0);
}

void sighting_note_deleted(Sighting *sighting, DocState deleted)
{
    if (sighting->deleted.presence == DOC_UNKNOWN ||
        deleted.stamp.version > sighting->deleted.stamp.version)
        sighting->deleted = deleted;
}

static void read_found(Transfer *t, Sighting *sighting, int number, Arena *arena)
{
    if (transfer_presence(t, false)) {
        transfer_str(t, &sighting->routing);
        sighting->routing = arena_copy_str(arena, sighting->routing);
        sighting->live_on = number;
        return;
    }
    DocState deleted = {.presence = DOC_DELETED};
    transfer_signed(t, &deleted.stamp.version);
    sighting_note_deleted(sighting, deleted);
}

static bool read_reply(Works *works, const NodeCall *call, const Look *look, Arena *arena,
                       Error *err)
{
    Transfer t = node_call_reader(call, works->arena, err);
    uint64_t mark = transfer_number(&t, 0, UINT64_MAX);
    VEC_FOR_EACH(slot, &call->shards) {
        ShardWork *work = *slot;
        for (size_t at; (at = transfer_number(&t, 0, look->ids.len)) > 0;)
            read_found(&t, look->ids.items[at - 1], work->number, arena);
        transfer_fate(&t, work);
        if (!look->announces)
            work->round.look_mark = mark;
    }
    return transfer_end(&t, "a look-up of ids");
}

void look_for_ids(Works *works, IndexWork *target, Sightings ids, bool announces, Task *task,
                  Arena *arena)
{
    NodeCalls calls = {0};
    Look look = {.announces = announces, .ids = ids};
    Error err;
    for (int number = 0; ids.len && number < target->meta->shard_count; number++)
        if (target->shards[number]->round.fate == FATE_OPEN)
            node_calls_add(&calls, target->shards[number]->node, target->shards[number]);
    VEC_FOR_EACH(call, &calls.calls) {
        look.shards.len = 0;
        VEC_FOR_EACH(work, &call->shards)
            vec_push(arena, &look.shards,
                     (ParcelLabel){.shard = shard_name_of(target->index, (*work)->number),
                                   .term = (*work)->round.term});
        Transfer t = node_call_writer(call, task, &err);
        transfer_look(&t, &look);
    }
    node_calls_make(&calls, works->node, &look_action, task, NULL, NULL);
    VEC_FOR_EACH(call, &calls.calls) {
        if (!call->error && read_reply(works, call, &look, arena, &err))
            continue;
        const Error *cause = call->error ? call->error : &err;
        bool passes = cause->kind == ERR_NODE_LOST || cause->kind == ERR_NODE_UNREACHABLE;
        VEC_FOR_EACH(work, &call->shards)
            shard_work_end(*work, passes ? FATE_REFUSED : FATE_FAILED, cause, works->arena);
    }
    node_calls_free(&calls);
}

/* A write that has passed the log holds its claim until it is durable. */
static void announce(Node *node, const Look *look, Arena *arena)
{
    uint64_t seed = id_key_seed(look->shards.items[0].shard.uuid);
    int *shards = arena_array(arena, int, look->ids.len);
    IdClaim claim = {0};
    for (size_t i = 0; i < look->ids.len; i++) {
        vec_push(arena, &claim, id_key(seed, look->ids.items[i]->id));
        shards[i] = look->ids.items[i]->bound_for;
    }
    look_log_add(claim.items, shards, claim.len);
    id_claims_take(&node->id_claims, &claim, arena);
    id_claims_release(&node->id_claims, &claim);
}

static void sift_ids(const Look *look, size_t first, Shard *shard, bool known[IDS_PER_CHECK])
{
    Str ids[IDS_PER_CHECK];
    size_t count = MIN(look->ids.len - first, (size_t)IDS_PER_CHECK);
    for (size_t i = 0; i < count; i++)
        ids[i] = look->ids.items[first + i]->id;
    shards_sift_ids(&shard, 1, ids, count, known);
}

static bool write_found(Transfer *out, const Look *look, ShardWork *work, Task *task,
                        DocReader *reader, bool *saw_deleted, Error *err)
{
    bool known[IDS_PER_CHECK];
    for (size_t i = 0; i < look->ids.len; i++) {
        const Sighting *sighting = look->ids.items[i];
        StoredDoc doc;
        if (i % IDS_PER_CHECK == 0) {
            if (!task_check(task, err))
                return false;
            sift_ids(look, i, work->round.shard, known);
        }
        if (!known[i % IDS_PER_CHECK] || (look->announces && sighting->bound_for == work->number))
            continue;
        if (!shard_get(work->round.shard, sighting->id, GET_REALTIME, reader, &doc, err))
            return false;
        if (doc.state.presence == DOC_UNKNOWN)
            continue;
        transfer_number(out, i + 1, SIZE_MAX);
        if (transfer_presence(out, doc.state.presence == DOC_LIVE))
            transfer_str(out, &doc.routing);
        else
            transfer_signed(out, &doc.state.stamp.version);
        *saw_deleted |= doc.state.presence == DOC_DELETED;
    }
    return true;
}

/* Returns whether searches may still see a deleted copy of an announced id. */
static bool look_in_shard(Transfer *out, const Look *look, Works *works, ShardWork *work,
                          int64_t term, Task *task)
{
    Arena *holder = arena_create_child(works->arena);
    bool saw_deleted = false;
    Error err;
    if (shard_work_open(works, work, term, holder)) {
        if (!write_found(out, look, work, task, doc_reader_create(holder), &saw_deleted, &err))
            shard_work_end(work, FATE_FAILED, &err, works->arena);
        else if (look->announces) /* A deletion that is rolled back would bring its id back. */
            shard_work_await_copies(work, task, clock_millis(), works->arena);
    }
    arena_free(holder);
    bool is_durable = work->round.fate == FATE_DONE;
    if (is_durable)
        work->round.fate = FATE_OPEN;
    else if (work->round.fate == FATE_LOST ||
             (work->round.fate == FATE_FAILED && work->error->kind == ERR_UNAVAILABLE_SHARDS))
        work->round.fate = FATE_REFUSED;
    return is_durable && saw_deleted;
}

static bool on_look(PeerRequest *request, Error *err)
{
    Works works = {.node = request->node, .arena = request->task->arena};
    Transfer in = request_reader(request, err), out = reply_writer(request, err);
    Look look = {0};
    transfer_look(&in, &look);
    if (!transfer_end(&in, "a look-up of ids"))
        return false;
    if (look.announces)
        announce(works.node, &look, works.arena);
    transfer_number(&out, look_log_mark(), UINT64_MAX);
    ShardWorks stale = {0};
    VEC_FOR_EACH(label, &look.shards) {
        ShardWork *work = works_named_shard(&works, label->shard, err);
        if (!work)
            return false;
        if (look_in_shard(&out, &look, &works, work, label->term, request->task))
            vec_push(works.arena, &stale, work);
        transfer_number(&out, 0, 0);
        transfer_fate(&out, work);
    }
    /* A search must not see a deleted copy beside its successor on another shard. */
    refresh_holders(works.node, stale, REFRESH_NOW, request->task);
    return true;
}

const PeerAction look_action = {"documents/look", on_look, 0};
