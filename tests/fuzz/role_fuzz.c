/* A role's descriptor, as a user stores it and as another cluster sends it. One that passes the
 * check must compile, and must never widen the key that it is joined to. */
#include "security/inquiry.h"
#include "security/travel.h"
#include <stdlib.h>

static void join_to_key(Str description, Arena *arena)
{
    Error err;
    Caller *key = caller_create(
        STR("{\"grants\":[{\"r\":{\"indices\":[{\"names\":\"a\",\"privileges\":\"read\"}]}}]}"),
        &err);
    const Caller *joined;
    if (arrivals_from_remote(arrivals_create(arena), key, description, arena, &joined, &err) &&
        (authorize_index(joined, NULL, NEED_READ, STR("b"), NULL) ||
         authorize_index(joined, NULL, NEED_DELETE_DOC, STR("a"), NULL)))
        abort();
    caller_release(key);
}

static void use_role(Str role, Task *task)
{
    Error err;
    Str description =
        arena_format(task->arena, "{\"owner\":\"o\",\"grants\":[{\"r\":%.*s}]}", STR_ARG(role));
    Caller *caller = caller_create(description, &err);
    if (!caller)
        abort();
    task->caller = caller;
    JsonWriter out = {0};
    privileges_write_own(caller, &out, &err);
    const Json *question = json_parse(
        task->arena, STR("{\"index\":[{\"names\":\"a?*\",\"privileges\":\"read\"}]}"), &err);
    privileges_write_held(question, NULL, task, &out, &err);
    buf_free(&out.buf);
    join_to_key(description, task->arena);
    caller_release(caller);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { SHALLOW_TOKENS = JSON_MAX_DEPTH - 4 }; /* So that it can be nested in a caller. */
    Task task;
    Error err;
    task_begin(&task, NULL, INT64_MAX);
    Str text = {(const char *)data, size};
    const Json *role = json_parse(task.arena, text, &err);
    if (role && role->span < SHALLOW_TOKENS && role_check(role, task.arena, &err))
        use_role(role->text, &task);
    join_to_key(text, task.arena);
    task_end(&task);
    return 0;
}
