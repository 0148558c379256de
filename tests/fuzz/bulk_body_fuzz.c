/* The body of a bulk request, with the updates in it. */
#include "base/vec.h"
#include "node/write/update.h"
#include "rest/documents/bulk_body.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    Buf body = {0};
    buf_append(&body, data, size);
    buf_append_char(&body, '\n');
    WriteOptions defaults = {.item.index = STR("index")};
    Bulk bulk = {0};
    JsonWriter merged = {0};
    Error err;
    if (bulk_body_parse(buf_str(&body), &defaults, &task, &bulk, &err)) {
        VEC_FOR_EACH(item, &bulk) {
            Update update;
            if (item->action == ACTION_UPDATE &&
                update_parse(item->body, false, task.arena, &update, &err) && update.upsert)
                update_merge(update.upsert, update.doc, task.arena, &merged);
        }
    }
    buf_free(&merged.buf);
    buf_free(&body);
    task_end(&task);
    return 0;
}
