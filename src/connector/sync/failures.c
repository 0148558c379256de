#include "connector/sync/failures.h"
#include "base/clock.h"
#include "base/hash.h"
#include "codec/date/format.h"
#include "node/admin/create.h"
#include "node/get.h"
#include "node/write/bulk.h"
#include <inttypes.h>

#define FAILURES_INDEX STR(".connector-failures")

enum { LIST_COUNT = 2 };

static const char *const stage_names[] = {"list", "read", "pipeline", "index"};

/* A connector's id may be too long for a document's. */
static Str list_id(Str connector_id, bool of_identities, Arena *arena)
{
    Hash128 hash = hash_bytes_wide(connector_id.ptr, connector_id.len, of_identities);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

/* `list` is NULL if there is none. */
static bool read_list(Node *node, Str id, Arena *arena, const Json **list, Error *err)
{
    GetRequest request = {.index = FAILURES_INDEX, .id = id, .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc = {0};
    Arena *scratch = arena_create_child(arena);
    bool ok = getter_read(getter_create(node, scratch), &request, &doc, err) ||
              err->kind == ERR_INDEX_NOT_FOUND;
    *list = NULL;
    if (ok && doc.state.presence == DOC_LIVE)
        ok = (*list = json_parse(arena, doc.source, err)) != NULL;
    arena_free(scratch);
    return ok;
}

bool sync_failures_load(Failures *failures, Node *node, const SyncPlan *plan, Arena *arena,
                        Error *err)
{
    *failures = (Failures){.arena = arena};
    const Json *list;
    if (!read_list(node, list_id(plan->connector_id, plan->type == SYNC_ACCESS_CONTROL, arena),
                   arena, &list, err))
        return false;
    const Json *results = json_get(list, "results");
    if (results)
        JSON_FOR_EACH(failure, results) {
            const Json *id = json_get(failure, "id");
            if (id)
                str_map_put(arena, &failures->earlier, id->text, (void *)&failure->text);
        }
    return true;
}

static Str at_most(Str text, size_t len)
{
    return str_slice(text, 0, MIN(text.len, len));
}

void sync_failures_add(Failures *failures, Str job_id, Str id, FailureStage stage, Str reason)
{
    if (failures->now.len == FAILURES_LISTED_MAX) {
        failures->unlisted++;
        return;
    }
    id = at_most(id, ID_BYTES_MAX);
    if (str_map_get(&failures->now, id))
        return;
    Arena *arena = failures->arena;
    Buf time = {0};
    date_print(&date_format_default, NULL, (Instant){.millis = clock_epoch_millis()}, &time);
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "id", id);
    json_put_string(&out, "reason", at_most(reason, (size_t)2 * ERROR_TEXT_MAX));
    json_put_text(&out, "stage", stage_names[stage]);
    json_put_string(&out, "job_id", job_id);
    json_put_string(&out, "failed_at", buf_str(&time));
    json_end_object(&out);
    buf_free(&time);
    Str text = buf_move_to_arena(&out.buf, arena);
    str_map_put(arena, &failures->now, arena_copy_str(arena, id),
                arena_copy(arena, &text, sizeof text));
}

/* An empty `body` deletes it. */
static bool write_list(Node *node, Str id, Str body, Error *err)
{
    /* On no budget and never cancelled: a sync that ends that way still has failures to tell. */
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    BulkItem item = {.action = body.len ? ACTION_INDEX : ACTION_DELETE,
                     .index = FAILURES_INDEX,
                     .id = id,
                     .body = body};
    bool ok = !body.len ||
              node_ensure_own_index(node, FAILURES_INDEX, "{\"dynamic\":false}", task.arena, err);
    if (ok)
        bulk_execute(node, &(Bulk){.items = &item, .len = 1}, &task);
    if (item.error && item.error->kind != ERR_INDEX_NOT_FOUND)
        ok = item_error_unpack(item.error, err);
    task_end(&task);
    return ok;
}

bool sync_failures_store(Failures *failures, Node *node, const SyncPlan *plan, bool complete,
                         Error *err)
{
    if (failures->now.len == 0 && (!complete || failures->earlier.len == 0))
        return true;
    if (!complete)
        VEC_FOR_EACH(entry, &failures->earlier)
            if (failures->now.len < FAILURES_LISTED_MAX && !str_map_get(&failures->now, entry->key))
                str_map_put(failures->arena, &failures->now, entry->key, entry->value);
    JsonWriter out = {0};
    if (failures->now.len) {
        json_begin_object(&out);
        json_put_int(&out, "unlisted", failures->unlisted);
        json_put_array(&out, "results");
        VEC_FOR_EACH(entry, &failures->now)
            json_raw(&out, *(const Str *)entry->value);
        json_end_array(&out);
        json_end_object(&out);
    }
    Str id = list_id(plan->connector_id, plan->type == SYNC_ACCESS_CONTROL, failures->arena);
    bool ok = write_list(node, id, buf_str(&out.buf), err);
    buf_free(&out.buf);
    return ok;
}

bool sync_failures_read(Node *node, Str connector_id, Arena *arena, FailureList *all, Error *err)
{
    *all = (FailureList){0};
    for (int i = 0; i < LIST_COUNT; i++) {
        const Json *list;
        if (!read_list(node, list_id(connector_id, i, arena), arena, &list, err))
            return false;
        const Json *results = json_get(list, "results"), *more = json_get(list, "unlisted");
        all->unlisted += more && more->type == JSON_INT ? more->integer : 0;
        if (results)
            JSON_FOR_EACH(failure, results)
                vec_push(arena, all, failure);
    }
    return true;
}

bool sync_failures_forget(Node *node, Str connector_id, Task *task, Error *err)
{
    for (int i = 0; i < LIST_COUNT; i++)
        if (!write_list(node, list_id(connector_id, i, task->arena), STR_NONE, err))
            return false;
    return true;
}
