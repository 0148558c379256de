#include "node/tasks/results.h"
#include "base/log.h"
#include "node/admin/create.h"
#include "node/node.h"
#include "node/read/get.h"
#include "node/tasks/registry.h"
#include "node/write/bulk.h"
#include "security/warrant.h"

#define RESULTS_INDEX STR(".tasks")

static const char mappings[] =
    "{\"dynamic\":false,\"properties\":{\"completed\":{\"type\":\"boolean\"},"
    "\"task\":{\"properties\":{\"action\":{\"type\":\"keyword\"},\"node\":{\"type\":\"keyword\"},"
    "\"id\":{\"type\":\"long\"},\"description\":{\"type\":\"text\"},"
    "\"start_time_in_millis\":{\"type\":\"long\"},\"running_time_in_nanos\":{\"type\":\"long\"}}}}"
    "}";

static void write_result(const Node *node, const TaskInfo *info, Str response, const Error *failure,
                         JsonWriter *out)
{
    json_begin_object(out);
    json_put_bool(out, "completed", true);
    if (warrant_now().caller)
        json_put_string(out, "owner", caller_owner(warrant_now().caller));
    json_put_object(out, "task");
    task_info_write(info, str_from(node->id), out);
    json_end_object(out);
    if (failure) {
        json_put_object(out, "error");
        json_error_members(out, failure);
        json_end_object(out);
    } else {
        json_key(out, "response");
        json_raw(out, response);
    }
    json_end_object(out);
}

void task_result_store(Node *node, int64_t id, Str response, const Error *failure)
{
    /* On no budget and never cancelled: the result matters most when the task ended that way. */
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    TaskInfos infos =
        tasks_select(node->tasks, &(TaskSelector){.id = id, .detailed = true}, task.arena);
    JsonWriter document = {0};
    write_result(node, infos.items, response, failure, &document);
    BulkItem item = {.index = RESULTS_INDEX,
                     .id = task_id_text(task.arena, str_from(node->id), id),
                     .body = buf_str(&document.buf)};
    Error err;
    Warrant outer = warrant_suspend();
    bool ok = node_ensure_own_index(node, RESULTS_INDEX, mappings, task.arena, &err);
    if (ok)
        bulk_execute(node, &(Bulk){.items = &item, .len = 1}, &task);
    warrant_swap(outer);
    if (!ok || (item.error && !item_error_unpack(item.error, &err)))
        log_warn("cannot store the result of task [%s]: %s", item.id.ptr, err.reason);
    buf_free(&document.buf);
    task_end(&task);
}

bool task_result_write(Node *node, Str id, Arena *arena, JsonWriter *out, Error *err)
{
    GetRequest request = {.index = RESULTS_INDEX, .id = id, .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc = {0};
    Warrant outer = warrant_suspend();
    bool ok = getter_read(getter_create(node, arena), &request, &doc, err);
    warrant_swap(outer);
    if (!ok && err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    const Json *result = NULL;
    if (doc.state.presence == DOC_LIVE && !(result = json_parse(arena, doc.source, err)))
        return false;
    const Json *owner = json_get(result, "owner");
    if (!result ||
        !(tasks_are_overseen() || (owner && str_equals(owner->text, caller_owner(outer.caller)))))
        return error_set(err, ERR_NOT_FOUND,
                         "task [%.*s] isn't running and hasn't stored its results", STR_ARG(id));
    json_begin_object(out);
    JSON_FOR_EACH(member, result) {
        if (member == owner)
            continue;
        json_key_str(out, member->key);
        json_value(out, member);
    }
    json_end_object(out);
    return true;
}
