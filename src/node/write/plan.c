#include "node/write/plan.h"
#include "base/hash.h"
#include "mapping/series.h"
#include "node/indices.h"
#include "node/locate.h"
#include "node/node.h"
#include "node/write/field_routing.h"
#include "node/write/ids.h"

/* A weight is about the bytes to parse. */
enum { ITEM_WEIGHT = 64, SMALL_BULK_WEIGHT = 256 * 1024, PIECE_WEIGHT = 64 * 1024 };
/* A piece of a time series is shared out between shards, so with several it is larger. */
enum { SERIES_PIECE_SCALE_MAX = 4 };

typedef struct Target {
    Str name;
    bool may_create;
    const Alias *alias;
    Index *index;
    const IndexMeta *meta;
    const ItemError *error;
    ShardWork **shards;
    SeriesWork *series;  /* Once it has an item, if it is a time series. */
    FieldRouter *router; /* NULL unless the index has a routing field. */
} Target;

typedef struct Planner {
    Plan *plan;
    Arena *arena;
    StrMap targets;
    StrMap shards; /* By the id of their index, which several targets may stand for. */
    Target *last_target;
    StrMap routers; /* By index, which may have several names. */
    StrMap series;  /* Likewise. */
    bool split;
    uint64_t next_serial;
    char *next_id;
} Planner;

static size_t item_weight(const BulkItem *item)
{
    /* An update also reads and parses the old document. */
    return item->body.len + (item->action == ACTION_UPDATE ? ITEM_WEIGHT * 4 : ITEM_WEIGHT);
}

static Target *target_of(Planner *planner, Str name)
{
    if (planner->last_target && str_equals(planner->last_target->name, name))
        return planner->last_target;
    StrMapEntry *entry = str_map_entry(planner->arena, &planner->targets, name);
    if (!entry->value)
        entry->value = arena_copy(planner->arena, &(Target){.name = name}, sizeof(Target));
    return planner->last_target = entry->value;
}

static void survey_items(Planner *planner)
{
    size_t weight = 0, missing_ids = 0;
    VEC_FOR_EACH(item, planner->plan->bulk) {
        if (item->error || item->shard)
            continue;
        /* Deleting under an external version leaves a tombstone, which needs an index. */
        target_of(planner, item->index)->may_create |=
            item->action != ACTION_DELETE ? !item->require_alias && !item->through_stream
                                          : item->condition.kind == CONDITION_EXTERNAL ||
                                                item->condition.kind == CONDITION_EXTERNAL_GTE;
        weight += item_weight(item);
        missing_ids += !item->id.ptr;
    }
    planner->split = weight > SMALL_BULK_WEIGHT;
    if (missing_ids > 0) {
        planner->next_serial = generated_ids_reserve(missing_ids);
        planner->next_id = arena_alloc_raw(planner->arena, missing_ids * GENERATED_ID_LEN);
    }
}

static bool open_target(Planner *planner, Node *node, Target *target, Error *err)
{
    Arena *arena = planner->arena;
    SingleIndex single;
    if (!task_check(planner->plan->task, err) ||
        !node_resolve_single(node, target->name, ACCESS_WRITE, target->may_create, arena, &single,
                             err) ||
        !index_begin_write(single.index, planner->plan->writing, err))
        return false;
    target->index = single.index;
    target->alias = single.alias;
    target->meta = index_meta(target->index, arena);
    StrMapEntry *entry = str_map_entry(arena, &planner->shards, target->meta->uuid);
    if (!entry->value)
        entry->value = arena_array(arena, ShardWork *, target->meta->shard_count);
    target->shards = entry->value;
    return true;
}

/* Turns the item's name for its index into the index's own. */
static bool enter_target(BulkItem *item, const Target *target, Error *err)
{
    bool is_no_alias = target->error ? target->error->kind == ERR_INDEX_NOT_FOUND : !target->alias;
    if (item->require_alias && item->action != ACTION_DELETE && is_no_alias) {
        error_set(err, ERR_INDEX_NOT_FOUND,
                  "no such index [%.*s] and [require_alias] request flag is [true] and [%.*s] is "
                  "not an alias",
                  STR_ARG(item->index), STR_ARG(item->index));
        return error_locate(err, item->index, -1);
    }
    if ((item->error = target->error))
        return true;
    item->index = target->meta->name;
    item->require_alias = false; /* It is met, should the item be planned again. */
    return alias_route(target->alias, &item->routing, err);
}

static void add_router(Planner *planner, Target *target)
{
    if (target->error || target->meta->routing.field.len == 0)
        return;
    StrMapEntry *entry = str_map_entry(planner->arena, &planner->routers, target->meta->uuid);
    FieldRouter router = {.index = target->index,
                          .meta = target->meta,
                          .arena = planner->arena,
                          .writing = planner->plan->writing};
    if (!entry->value)
        entry->value = arena_copy(planner->arena, &router, sizeof router);
    target->router = entry->value;
}

static void claim_ids(Planner *planner, Node *node)
{
    IdClaim *claim = &planner->plan->claim;
    VEC_FOR_EACH(item, planner->plan->bulk) {
        if (!item->error && !item->shard && item->id.ptr && target_of(planner, item->index)->router)
            vec_push(planner->arena, claim,
                     (int64_t)hash_bytes(item->id.ptr, item->id.len, hash_table_seed()));
    }
    id_claims_take(&node->id_claims, claim, planner->arena);
}

static ShardWork *shard_work(Planner *planner, Target *target, int number, Error *err)
{
    if (target->shards[number])
        return target->shards[number];
    Plan *plan = planner->plan;
    int required = plan->bulk->required_copies;
    PrimaryWait wait = {.least_copies =
                            required == ALL_COPIES ? 1 + target->meta->replica_count : required,
                        .until_millis = plan->until_millis,
                        .task = plan->task};
    PrimaryPlace place;
    if (!index_locate_primary(target->index, number, wait, plan->writing, &place, err) ||
        (!place.local && !error_set(err, ERR_NOT_PRIMARY, "the primary is on another node")))
        return NULL;
    ShardWork *work = arena_new(planner->arena, ShardWork);
    *work = (ShardWork){.index = target->index,
                        .primary = place.local,
                        .shard = primary_shard(place.local),
                        .number = number,
                        .max_seq_no = -1};
    vec_push(planner->arena, &planner->plan->shards, work);
    return target->shards[number] = work;
}

static Piece *open_piece(Planner *planner, ShardWork *work, size_t weight)
{
    if (!work->open_piece || (planner->split && work->open_piece->weight >= weight)) {
        work->open_piece = arena_new(planner->arena, Piece);
        work->open_piece->shard = work;
        vec_push(planner->arena, &planner->plan->pieces, work->open_piece);
    }
    return work->open_piece;
}

static Piece *choose_piece(Planner *planner, const BulkItem *item)
{
    if (!planner->split || item->generated_id)
        return open_piece(planner, item->shard, PIECE_WEIGHT);
    StrMapEntry *entry = str_map_entry(planner->arena, &item->shard->id_pieces, item->id);
    if (!entry->value)
        entry->value = open_piece(planner, item->shard, PIECE_WEIGHT);
    return entry->value;
}

static void append_item(Piece *piece, const Target *target, BulkItem *item)
{
    item->copies = 1 + target->meta->replica_count;
    *(piece->last ? &piece->last->next : &piece->first) = item;
    piece->last = item;
    piece->weight += item_weight(item);
}

static SeriesWork *series_work(Planner *planner, Target *target)
{
    Arena *arena = planner->arena;
    StrMapEntry *entry = str_map_entry(arena, &planner->series, target->meta->uuid);
    if (entry->value)
        return entry->value;
    for (int number = 0; number < target->meta->shard_count; number++) {
        Error err;
        if (!shard_work(planner, target, number, &err))
            target->shards[number] = arena_copy(arena,
                                                &(ShardWork){.index = target->index,
                                                             .number = number,
                                                             .error = item_error_pack(arena, &err)},
                                                sizeof(ShardWork));
        target->shards[number]->idle = true;
    }
    return entry->value =
               arena_copy(arena, &(SeriesWork){.shards = target->shards}, sizeof(SeriesWork));
}

static void place_point(Planner *planner, Target *target, BulkItem *item)
{
    const IndexMeta *meta = target->meta;
    Error err;
    if ((item->action == ACTION_UPDATE || item->routing.len) &&
        !series_forbid(meta->mapping, meta->name,
                       item->action == ACTION_UPDATE ? "update" : "specifying routing", &err)) {
        item->error = item_error_pack(planner->arena, &err);
        return;
    }
    if (item->id_is_inherited && item->action != ACTION_DELETE)
        item->id = STR_NONE;
    if (!target->series)
        target->series = series_work(planner, target);
    size_t scale = (size_t)MIN(meta->shard_count, (int)SERIES_PIECE_SCALE_MAX);
    Piece *piece = open_piece(planner, target->shards[0], scale * PIECE_WEIGHT);
    piece->series = target->series;
    target->series->item_count++;
    append_item(piece, target, item);
}

static void add_id_table(Arena *arena, SeriesWork *series)
{
    size_t size = 2;
    while (size < 2 * series->item_count)
        size *= 2;
    series->ids = arena_array(arena, SeenId, size);
    series->id_mask = size - 1;
}

static void place_item(Planner *planner, BulkItem *item)
{
    Target *target = target_of(planner, item->index);
    Error err;
    if (!enter_target(item, target, &err))
        item->error = item_error_pack(planner->arena, &err);
    if (item->error)
        return;
    if (target->meta->routing.by_series) {
        place_point(planner, target, item);
        return;
    }
    if (!item->id.ptr) {
        item->generated_id = true;
        item->id = generated_id_format(planner->next_serial++, planner->next_id);
        planner->next_id += GENERATED_ID_LEN;
    }
    int number;
    bool ok = target->router
                  ? task_check(planner->plan->task, &err) &&
                        field_router_place(target->router, item, &number, &err)
                  : locate_document(target->meta, item->id, item->routing, &number, &err);
    if (ok && number < 0) {
        planner->plan->items_wait = true;
        return;
    }
    if (!ok || !(item->shard = shard_work(planner, target, number, &err))) {
        item->error = item_error_pack(planner->arena, &err);
        return;
    }
    append_item(choose_piece(planner, item), target, item);
}

void plan_bulk(Plan *plan, Node *node)
{
    Planner planner = {.plan = plan, .arena = plan->task->arena};
    survey_items(&planner);
    VEC_FOR_EACH(entry, &planner.targets) {
        Error err;
        if (!open_target(&planner, node, entry->value, &err))
            ((Target *)entry->value)->error = item_error_pack(planner.arena, &err);
        add_router(&planner, entry->value);
    }
    if (planner.routers.len)
        claim_ids(&planner, node);
    VEC_FOR_EACH(item, plan->bulk)
        if (!item->error && !item->shard)
            place_item(&planner, item);
    for (size_t i = 0; planner.split && i < planner.series.len; i++)
        add_id_table(planner.arena, planner.series.items[i].value);
}
