/* The primary's side of forwarded writes. */
#include "base/wait.h"
#include "node/node.h"
#include "node/write/field/look_log.h"
#include "node/write/remote/calls.h"
#include "node/write/remote/forward.h"
#include "node/write/remote/parcel.h"

typedef struct Parcel {
    ParcelLabel label;
    BulkItem *items;
    size_t len;
    ShardWork *work;
    bool *lacks_id; /* By item. */
} Parcel;

typedef struct Parcels {
    Parcel *items;
    size_t len;
} Parcels;

static bool is_writable(const BulkItem *item, const IndexMeta *meta)
{
    Error unused;
    return bulk_item_check_address(item, &unused) &&
           (meta->routing.by_series ? item->action != ACTION_UPDATE && !item->generated_id
                                    : item->id.ptr != NULL);
}

static void read_parcel(Transfer *t, Works *works, Parcel *parcel)
{
    Error missing;
    transfer_parcel_label(t, &parcel->label);
    transfer_list(t, parcel, SIZE_MAX);
    parcel->lacks_id = arena_array(t->arena, bool, parcel->len);
    ShardWork *work = parcel->work = works_named_shard(works, parcel->label.shard, &missing);
    if (!work)
        shard_work_end(parcel->work = arena_new(t->arena, ShardWork), FATE_FAILED, &missing,
                       t->arena);
    for (size_t i = 0; i < parcel->len && transfer_ok(t); i++) {
        BulkItem *item = &parcel->items[i];
        transfer_item(t, item);
        item->index = parcel->label.shard.index;
        item->stage = ITEM_SENT;
        item->shard = work;
        item->target = parcel->work->target;
        parcel->lacks_id[i] = !item->id.ptr;
        transfer_require(t, !work || is_writable(item, work->target->meta));
    }
}

static bool is_routed_by_field(const Parcel *parcel)
{
    return parcel->work->target && parcel->work->target->meta->routing.field.len;
}

static void claim_ids(Plan *plan, Parcels parcels)
{
    VEC_FOR_EACH(parcel, &parcels) {
        if (!is_routed_by_field(parcel))
            continue;
        uint64_t seed = id_key_seed(parcel->label.shard.uuid);
        VEC_FOR_EACH(item, parcel)
            if (!item->generated_id)
                vec_push(plan->holder, &plan->claim, id_key(seed, item->id));
    }
    id_claims_take(&plan->works->node->id_claims, &plan->claim, plan->holder);
}

static void plan_parcel(Plan *plan, Parcel *parcel, RecentLooks *looks)
{
    ShardWork *work = parcel->work;
    if (work->round.fate == FATE_UNTRIED)
        plan_open_shard(plan, work, parcel->label.term);
    if (work->round.fate != FATE_OPEN)
        return;
    bool checks = is_routed_by_field(parcel) && parcel->label.look_mark;
    uint64_t seed = checks ? id_key_seed(parcel->label.shard.uuid) : 0;
    if (checks)
        look_log_read(parcel->label.look_mark, plan->holder, looks);
    VEC_FOR_EACH(item, parcel) {
        if (checks && !item->generated_id &&
            looks_contest(looks, id_key(seed, item->id), work->number))
            item->stage = ITEM_BOUNCED;
        else
            item_list_add(&plan->items, item);
    }
}

static bool on_write(PeerRequest *request, Error *err)
{
    if (!pressure_admit(&request->node->memory.pressure, PRESSURE_PRIMARY,
                        (size_t)(request->in.end - request->in.at), request->task->arena, err))
        return false;
    Works works = {.node = request->node, .arena = request->task->arena};
    Transfer in = request_reader(request, err);
    int64_t until_millis = clock_millis() + (int64_t)transfer_number(&in, 0, INT32_MAX);
    Parcels parcels = {0};
    transfer_list(&in, &parcels, SIZE_MAX);
    for (size_t i = 0; i < parcels.len && transfer_ok(&in); i++)
        read_parcel(&in, &works, &parcels.items[i]);
    if (!transfer_end(&in, "writes"))
        return false;

    Plan plan;
    RecentLooks looks = {0};
    plan_begin(&plan, &works, request->task, until_millis);
    claim_ids(&plan, parcels);
    VEC_FOR_EACH(parcel, &parcels)
        plan_parcel(&plan, parcel, &looks);
    plan_run(&plan);

    Transfer out = reply_writer(request, err);
    VEC_FOR_EACH(parcel, &parcels) {
        transfer_fate(&out, parcel->work);
        for (size_t i = 0; fate_has_outcomes(parcel->work->round.fate) && i < parcel->len; i++)
            transfer_outcome(&out, &parcel->items[i], parcel->lacks_id[i]);
    }
    return true;
}

const PeerAction write_action = {"documents/write", on_write, 0};
