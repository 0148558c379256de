#include "node/write/targets.h"
#include "mapping/series.h"
#include "node/index/indices.h"
#include "node/read/locate.h"
#include "node/search/placement.h"
#include "node/veil/veil.h"
#include "node/write/field/routing.h"
#include "node/write/ids.h"

/* What one name stands for. */
typedef struct Target {
    Str name;
    bool may_create;
    const Alias *alias;
    IndexWork *work;
    const ItemError *error;
    bool is_updated;
    const ItemError *update_error;
} Target;

typedef struct Aimer {
    Works *works;
    Bulk *bulk;
    Task *task;
    Arena *scratch; /* Made when first needed. */
    StrMap targets;
    Target *last_target;
    uint64_t next_serial;
    char *next_id;
} Aimer;

static Target *target_of(Aimer *aimer, Str name)
{
    if (aimer->last_target && str_equals(aimer->last_target->name, name))
        return aimer->last_target;
    Arena *arena = aimer->works->arena;
    StrMapEntry *entry = str_map_entry(arena, &aimer->targets, name);
    if (!entry->value)
        entry->value = arena_copy(arena, &(Target){.name = name}, sizeof(Target));
    return aimer->last_target = entry->value;
}

static void survey_items(Aimer *aimer)
{
    size_t missing_ids = 0;
    VEC_FOR_EACH(item, aimer->bulk) {
        if (item->error)
            continue;
        /* Deleting under an external version leaves a tombstone, which needs an index. */
        target_of(aimer, item->index)->may_create |=
            item->action != ACTION_DELETE ? !item->require_alias && !item->through_stream
                                          : item->condition.kind == CONDITION_EXTERNAL ||
                                                item->condition.kind == CONDITION_EXTERNAL_GTE;
        aimer->last_target->is_updated |= item->action == ACTION_UPDATE;
        missing_ids += !item->id.ptr;
    }
    if (missing_ids > 0) {
        aimer->next_serial = generated_ids_reserve(missing_ids);
        aimer->next_id = arena_alloc_raw(aimer->works->arena, missing_ids * GENERATED_ID_LEN);
    }
}

static bool open_target(Aimer *aimer, Target *target, Error *err)
{
    Works *works = aimer->works;
    SingleIndex single;
    if (!task_check(aimer->task, err) ||
        !node_resolve_single(works->node, target->name, ACCESS_WRITE, target->may_create,
                             works->arena, &single, err))
        return false;
    target->alias = single.alias;
    target->work = works_index(works, single.index);
    const IndexMeta *meta = target->work->meta;
    if (target->is_updated) {
        /* It would read what is hidden, and could write it where it shows. */
        Veil veil = veil_of(works->node, meta, aimer->task, works->arena);
        if (!veil_forbid(&veil, "an update", err))
            target->update_error = item_error_pack(works->arena, err);
    }
    int copies = aimer->bulk->required_copies;
    if (copies == INDEX_COPIES &&
        !read_required_copies(setting_str(&setting_required_copies, &meta->settings), &copies, err))
        return false;
    target->work->least_copies = copies == ALL_COPIES ? 1 + meta->replica_count : copies;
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
    if ((item->error = target->error) ||
        (item->action == ACTION_UPDATE && (item->error = target->update_error)))
        return false;
    item->target = target->work;
    item->index = target->work->meta->name;
    item->copies = 1 + target->work->meta->replica_count;
    return alias_route(target->alias, &item->routing, err);
}

static bool aim_point(BulkItem *item, Error *err)
{
    const IndexMeta *meta = item->target->meta;
    if (item->action == ACTION_UPDATE || item->routing.len)
        return series_forbid(meta->mapping, meta->name,
                             item->action == ACTION_UPDATE ? "update" : "specifying routing", err);
    if (item->id_is_inherited && item->action != ACTION_DELETE)
        item->id = STR_NONE;
    if (meta->shard_count == 1)
        item->shard = item->target->shards[0];
    return true;
}

static bool aim_by_field(Aimer *aimer, BulkItem *item, Error *err)
{
    Works *works = aimer->works;
    if (!item->generated_id) {
        item->target->by_call = !node_is_alone(works->node);
        return true;
    }
    if (!aimer->scratch)
        aimer->scratch = arena_create_child(works->arena);
    arena_reset(aimer->scratch);
    return task_check(aimer->task, err) && field_route_new(works, item, aimer->scratch, err);
}

static bool aim_item(Aimer *aimer, BulkItem *item, Error *err)
{
    if (!enter_target(item, target_of(aimer, item->index), err))
        return false;
    const IndexMeta *meta = item->target->meta;
    if (meta->routing.by_series)
        return aim_point(item, err);
    if (!item->id.ptr) {
        item->generated_id = true;
        item->id = generated_id_format(aimer->next_serial++, aimer->next_id);
        aimer->next_id += GENERATED_ID_LEN;
    }
    if (meta->routing.field.len)
        return aim_by_field(aimer, item, err);
    int number;
    if (!locate_document(meta, item->id, item->routing, &number, err))
        return false;
    item->shard = works_shard(aimer->works, item->target, number);
    return true;
}

void aim_items(Works *works, Bulk *bulk, Task *task)
{
    Aimer aimer = {.works = works, .bulk = bulk, .task = task};
    Error err;
    survey_items(&aimer);
    VEC_FOR_EACH(entry, &aimer.targets) {
        Target *target = entry->value;
        if (!open_target(&aimer, target, &err))
            target->error = item_error_pack(works->arena, &err);
    }
    VEC_FOR_EACH(item, bulk) {
        if (!item->error && !aim_item(&aimer, item, &err) && !item->error)
            item->error = item_error_pack(works->arena, &err);
        item->stage = item->error ? ITEM_SETTLED : ITEM_PENDING;
    }
    if (aimer.scratch)
        arena_free(aimer.scratch);
}
