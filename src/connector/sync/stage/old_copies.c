#include "connector/sync/stage/old_copies.h"
#include "base/cpu.h"
#include "connector/sync/stage/deliver.h"
#include "node/read/get.h"
#include "node/write/update.h"
#include "json/compose.h"

enum { BULK_BYTES = 1024 * 1024 };

typedef VEC(BulkItem) Writes;

typedef struct Round {
    Arena *arena;
    Getter *getter;
    Writes writes;
    VEC(Str) kept; /* The ids of those that may stay as they are. */
} Round;

typedef enum Remedy { REMEDY_NONE, REMEDY_REWRITE, REMEDY_DELETE } Remedy;

/* None if the document is open to all. */
static StrMap readers_of(const Json *document, Arena *arena)
{
    StrMap readers = {0};
    const Json *member = json_get(document, ACCESS_FIELD);
    for (const Json *value = member; member && value < member + member->span; value++)
        if (value->type != JSON_NULL && !json_is_container(value))
            str_map_put(arena, &readers, value->text, (void *)value);
    return readers;
}

static bool has_lost_any(const StrMap *before, const StrMap *now)
{
    VEC_FOR_EACH(reader, before)
        if (!str_map_get(now, reader->key) && !str_is(reader->key, ACCESS_NOBODY))
            return true;
    return before->len == 0 && now->len > 0;
}

/* Where a pipeline may have narrowed the source's list or moved it elsewhere, no reader is added,
 * and a copy without a list cannot be vouched for. */
static Remedy restrict_copy(const Sync *sync, const Json *old, const StrMap *now, Arena *scratch,
                            JsonWriter *out)
{
    StrMap before = readers_of(old, scratch);
    if (!has_lost_any(&before, now))
        return REMEDY_NONE;
    if (!old || (sync->target.may_alter_access && before.len == 0))
        return REMEDY_DELETE;
    JsonWriter change = {0};
    size_t kept = 0;
    json_begin_object(&change);
    json_put_array(&change, ACCESS_FIELD);
    VEC_FOR_EACH(reader, now) {
        if (sync->target.may_alter_access && !str_map_get(&before, reader->key))
            continue;
        json_string(&change, reader->key);
        kept++;
    }
    if (kept == 0)
        json_string(&change, STR(ACCESS_NOBODY));
    json_end_array(&change);
    json_end_object(&change);
    Error err;
    const Json *changes = json_from_writer(scratch, &change, &err);
    if (changes)
        update_merge(old, changes, scratch, out);
    return changes ? REMEDY_REWRITE : REMEDY_DELETE;
}

static BulkItem conditional(const Sync *sync, WriteAction action, Str id, Str routing,
                            DocStamp stamp)
{
    BulkItem item = delivery_item(sync, action, id);
    item.routing = routing;
    item.condition = (Condition){CONDITION_SEQ_NO, stamp};
    return item;
}

static bool plan_write(Sync *sync, const OldCopy *copy, Round *round, Arena *scratch, Error *err)
{
    Arena *arena = round->arena;
    Error unreadable;
    const Json *described =
        copy->described.len ? json_parse(scratch, copy->described, &unreadable) : NULL;
    StrMap now = readers_of(described, scratch);
    bool may_restrict = !copy->is_unwanted && (!described || now.len > 0);
    GetRequest request = {sync->target.name, copy->id, copy->routing,
                          .flags = GET_REALTIME | (may_restrict ? GET_SOURCE : 0)};
    StoredDoc doc;
    if (!getter_read(round->getter, &request, &doc, err))
        return err->kind == ERR_ROUTING_MISSING;
    if (doc.state.presence != DOC_LIVE)
        return true;
    Remedy remedy = copy->is_unwanted || may_restrict ? REMEDY_DELETE : REMEDY_NONE;
    JsonWriter out = {0};
    if (may_restrict) {
        const Json *old = doc.source.len ? json_parse(scratch, doc.source, &unreadable) : NULL;
        if (old || !sync->plan->source->identities)
            remedy = restrict_copy(sync, old, &now, scratch, &out);
    }
    if (remedy == REMEDY_NONE) {
        vec_push(arena, &round->kept, copy->id);
        return true;
    }
    BulkItem item = conditional(sync, remedy == REMEDY_DELETE ? ACTION_DELETE : ACTION_INDEX,
                                copy->id, copy->routing, doc.state.stamp);
    if (remedy == REMEDY_REWRITE) {
        item.pipeline = STR("_none");
        item.mark.owner = sync->owner;
        item.body = (Str){arena_copy(arena, out.buf.data, out.buf.len + JSON_PADDING), out.buf.len};
    }
    buf_free(&out.buf);
    vec_push(arena, &round->writes, item);
    return true;
}

/* A conflict means that someone has replaced the copy, which is as good. */
static bool write_all(Sync *sync, Writes writes, Task *task, Error *err)
{
    if (writes.len == 0)
        return true;
    const BulkItem *planned = arena_copy(task->arena, writes.items, writes.len * sizeof(BulkItem));
    Writes deletes = {0};
    bool ok = deliver(sync, writes.items, writes.len, task, err);
    for (size_t i = 0; i < writes.len; i++) {
        const BulkItem *item = &writes.items[i], *plan = &planned[i];
        bool is_done =
            item->error ? item->error->kind == ERR_VERSION_CONFLICT : item->result != RESULT_NOOP;
        if (!item->error && item->result == RESULT_DELETED)
            sync_count(sync, (SyncCounts){.deleted = 1});
        else if (!is_done && item->action == ACTION_INDEX)
            vec_push(
                task->arena, &deletes,
                conditional(sync, ACTION_DELETE, plan->id, plan->routing, plan->condition.stamp));
    }
    return ok && write_all(sync, deletes, task, err);
}

bool old_copies_withdraw(Sync *sync, const OldCopy *copies, size_t count, Error *err)
{
    bool ok = true;
    for (size_t next = 0; ok && next < count;) {
        Task task;
        delivery_begin(sync, &task);
        Arena *tools = arena_create_child(task.arena), *scratch = arena_create_child(tools);
        Round round = {.arena = task.arena, .getter = getter_create(sync->node, tools)};
        cpu_acquire();
        while (ok && next < count && arena_size(task.arena) < BULK_BYTES) {
            arena_reset(scratch);
            ok = task_check(&task, err) && plan_write(sync, &copies[next++], &round, scratch, err);
        }
        arena_free(tools);
        cpu_release();
        if (ok && round.kept.len) {
            ok = ledger_set_ticks(sync_enter_ledger(sync), round.kept.items, round.kept.len, true,
                                  err);
            sync_leave_ledger(sync);
        }
        ok = ok && write_all(sync, round.writes, &task, err);
        task_end(&task);
    }
    return ok;
}
