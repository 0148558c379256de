#include "node/write/work.h"
#include "base/cpu.h"
#include "base/wait.h"
#include "node/index/internal.h"

enum { ITEM_WEIGHT = 64 };
/* However short a request's timeout, a silent replica has time to be taken out of the set. */
enum { LEAST_LEASES_FOR_COPIES = 2 };

void item_list_add(ItemList *list, BulkItem *item)
{
    item->next = NULL;
    *(list->last ? &list->last->next : &list->first) = item;
    list->last = item;
    list->len++;
    /* An update also reads and parses the old document. */
    list->weight +=
        item->body.len + (item->action == ACTION_UPDATE ? ITEM_WEIGHT * 4 : ITEM_WEIGHT);
}

IndexWork *works_index(Works *works, Index *index)
{
    StrMapEntry *entry = str_map_entry(works->arena, &works->indices, index->uuid);
    if (entry->value)
        return entry->value;
    IndexWork *target = entry->value = arena_new(works->arena, IndexWork);
    *target = (IndexWork){.index = index,
                          .meta = index_meta(index, works->arena),
                          .shards = arena_array(works->arena, ShardWork *, index->shard_count)};
    for (int number = 0; target->meta->routing.by_series && number < index->shard_count; number++)
        works_shard(works, target, number);
    return target;
}

ShardWork *works_shard(Works *works, IndexWork *target, int number)
{
    if (target->shards[number])
        return target->shards[number];
    ShardWork *work = arena_new(works->arena, ShardWork);
    work->target = target;
    work->index = target->index;
    work->number = number;
    work->max_seq_no = -1;
    vec_push(works->arena, &works->shards, work);
    return target->shards[number] = work;
}

ShardWork *works_named_shard(Works *works, ShardName name, Error *err)
{
    Index *index = shard_name_resolve(works->node, name, works->arena, err);
    return index ? works_shard(works, works_index(works, index), name.number) : NULL;
}

bool shard_work_end(ShardWork *work, Fate fate, const Error *err, Arena *arena)
{
    work->round.fate = fate;
    /* A long wait meets the same refusal in every round. */
    if (!work->error || work->error->kind != err->kind || !str_is(work->error->reason, err->reason))
        work->error = item_error_pack(arena, err);
    return false;
}

static bool check_term(const ShardWork *work, const PrimaryPlace *place, int64_t term, Error *err)
{
    if (!term || (place->local && place->term == term))
        return true;
    error_set(err, ERR_NOT_PRIMARY, "node [%.*s] does not have the primary of [%.*s][%d]",
              STR_ARG(work->index->node->name), STR_ARG(work->index->name), work->number);
    return error_locate(err, work->index->name, work->number);
}

static bool check_not_halted(Node *node, Error *err)
{
    const Error *halt = cluster_store_status(node->cluster).halt;
    if (halt)
        *err = *halt;
    return !halt;
}

static bool find_primary(Works *works, ShardWork *work, int64_t term, Arena *holder, bool writes)
{
    PrimaryWait wait = {.after_term = work->lost_term, .least_copies = work->target->least_copies};
    PrimaryPlace place;
    Error err;
    if (!check_not_halted(works->node, &err))
        return shard_work_end(work, FATE_FAILED, &err, works->arena);
    if (!index_locate_primary(work->index, work->number, wait, holder, &place, &err))
        return shard_work_end(work, err.kind == ERR_UNAVAILABLE_SHARDS ? FATE_REFUSED : FATE_FAILED,
                              &err, works->arena);
    if (!check_term(work, &place, term, &err))
        return shard_work_end(work, FATE_REFUSED, &err, works->arena);
    if (place.local && writes) {
        if (!index_begin_write(work->index, holder, &err))
            return shard_work_end(work, FATE_FAILED, &err, works->arena);
        work->round.primary = place.local;
        work->round.shard = primary_shard(place.local);
    }
    if (!str_equals(work->node, place.node))
        work->node = arena_copy_str(works->arena, place.node);
    work->round.fate = FATE_OPEN;
    work->round.term = place.term;
    work->round.revision = place.revision;
    work->doubt_until_millis = 0;
    return true;
}

bool shard_work_open(Works *works, ShardWork *work, int64_t term, Arena *holder)
{
    if (holder)
        return find_primary(works, work, term, holder, true);
    Arena *brief = arena_create(NULL);
    bool found = find_primary(works, work, term, brief, false);
    arena_free(brief);
    return found;
}

/* A failed primary may have shipped its writes, and a replica that has them may take over. */
static bool may_be_succeeded(ShardWork *work, Arena *arena)
{
    Error failure;
    return !shard_check(work->round.shard, &failure) &&
           route_count_in_sync(index_route(work->index, work->number, arena)) > 1;
}

void shard_work_await_copies(ShardWork *work, Task *task, int64_t until_millis, Arena *arena)
{
    int64_t lease_millis = cluster_store_status(work->index->node->cluster).lease_millis;
    until_millis = MAX(until_millis, clock_millis() + LEAST_LEASES_FOR_COPIES * lease_millis);
    StrList replicas;
    Error err;
    bool held = cpu_pause();
    bool ok = primary_await_copies(work->round.primary, task, until_millis, arena, &replicas, &err);
    cpu_resume(held);
    if (!ok) {
        bool lost = err.kind == ERR_NODE_LOST || may_be_succeeded(work, arena);
        shard_work_end(work, lost ? FATE_LOST : FATE_FAILED, &err, arena);
        return;
    }
    work->round.fate = FATE_DONE;
    work->holders = (StrList){arena_array(arena, Str, 1 + replicas.len), 1 + replicas.len};
    for (size_t i = 0; i < work->holders.len; i++)
        work->holders.items[i] = i ? replicas.items[i - 1] : work->node;
}

void transfer_fate(Transfer *t, ShardWork *work)
{
    transfer_up_to(t, &work->round.fate, FATE_LOST);
    if (!transfer_require(t, work->round.fate != FATE_UNTRIED) || work->round.fate == FATE_OPEN)
        return;
    if (work->round.fate != FATE_DONE) {
        transfer_item_error(t, &work->error);
        return;
    }
    transfer_list(t, &work->holders, SIZE_MAX);
    VEC_FOR_EACH(holder, &work->holders) {
        transfer_str(t, holder);
        if (transfer_reads(t))
            *holder = arena_copy_str(t->arena, *holder);
    }
}
