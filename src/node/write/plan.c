#include "node/write/plan.h"
#include "base/cpu.h"
#include "node/node.h"

enum { SMALL_BULK_WEIGHT = 256 * 1024, PIECE_WEIGHT = 64 * 1024 };
/* A piece of a time series is shared out between shards, so with several it is larger. */
enum { SERIES_PIECE_SCALE_MAX = 4 };

void plan_begin(Plan *plan, Works *works, Task *task, int64_t until_millis)
{
    *plan = (Plan){.works = works,
                   .task = task,
                   .until_millis = until_millis,
                   .holder = arena_create_child(task->arena),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .piece_advanced = PTHREAD_COND_INITIALIZER};
}

bool plan_open_shard(Plan *plan, ShardWork *work, int64_t term)
{
    bool found =
        shard_work_open(plan->works, work, term, work->target->by_call ? NULL : plan->holder);
    if (work->round.primary)
        vec_push(plan->holder, &plan->shards, work);
    return found;
}

static bool is_split(const Plan *plan)
{
    return plan->items.weight > SMALL_BULK_WEIGHT;
}

static Piece *open_piece(Plan *plan, ShardWork *work, size_t weight)
{
    Piece **piece = &work->round.open_piece;
    if (!*piece || (is_split(plan) && (*piece)->items.weight >= weight)) {
        *piece = arena_new(plan->holder, Piece);
        (*piece)->shard = work;
        vec_push(plan->holder, &plan->pieces, *piece);
    }
    return *piece;
}

static Piece *choose_series_piece(Plan *plan, IndexWork *target)
{
    if (!target->series)
        target->series = arena_new(plan->holder, SeriesWork);
    target->series->item_count++;
    size_t scale = (size_t)MIN(target->meta->shard_count, (int)SERIES_PIECE_SCALE_MAX);
    Piece *piece = open_piece(plan, target->shards[0], scale * PIECE_WEIGHT);
    piece->series = target->series;
    return piece;
}

static Piece *choose_piece(Plan *plan, const BulkItem *item)
{
    if (item->target->meta->routing.by_series)
        return choose_series_piece(plan, item->target);
    ShardRound *round = &item->shard->round;
    atomic_store_explicit(&round->written, true, memory_order_relaxed);
    if (!is_split(plan) || item->generated_id)
        return open_piece(plan, item->shard, PIECE_WEIGHT);
    StrMapEntry *entry = str_map_entry(plan->holder, &round->id_pieces, item->id);
    if (!entry->value)
        entry->value = open_piece(plan, item->shard, PIECE_WEIGHT);
    return entry->value;
}

static void add_id_table(Arena *arena, SeriesWork *series)
{
    size_t size = 2;
    while (size < 2 * series->item_count)
        size *= 2;
    series->ids = arena_array(arena, SeenId, size);
    series->id_mask = size - 1;
}

static void cut_pieces(Plan *plan)
{
    for (BulkItem *item = plan->items.first, *next; item; item = next) {
        next = item->next;
        item_list_add(&choose_piece(plan, item)->items, item);
    }
    VEC_FOR_EACH(slot, &plan->pieces) {
        Piece *piece = *slot;
        if (piece->series && !piece->series->ids && is_split(plan))
            add_id_table(plan->holder, piece->series);
        piece->shard->target->series = NULL;
        piece->shard->round.open_piece = NULL;
    }
}

static bool run_piece(void *context, size_t number, Error *err UNUSED)
{
    plan_run_piece(context, number);
    return true;
}

static bool settle_shard(void *context, size_t number, Error *err UNUSED)
{
    Plan *plan = context;
    ShardWork *work = plan->shards.items[number];
    if (work->round.written)
        shard_work_await_copies(work, plan->task, plan->until_millis,
                                arena_create_child(plan->task->arena));
    return true;
}

void plan_run(Plan *plan)
{
    Error unused;
    pressure_count(&plan->works->node->memory.pressure, PRESSURE_PRIMARY, plan->items.weight,
                   plan->holder);
    cut_pieces(plan);
    cpu_parallel(plan->pieces.len, run_piece, plan, &unused);
    cpu_parallel(plan->shards.len, settle_shard, plan, &unused);
    id_claims_release(&plan->works->node->id_claims, &plan->claim);
    arena_free(plan->holder);
    pthread_cond_destroy(&plan->piece_advanced);
    pthread_mutex_destroy(&plan->lock);
}
