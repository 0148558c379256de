/* A script's source. It is run alone, on a document to update, and as a batch. */
#include "base/clock.h"
#include "support/script_docs.h"
#include <stdlib.h>

static void run_update(Str source)
{
    Task task;
    Error err;
    task_begin(&task, NULL, 64 << 20);
    task.deadline_nanos = clock_nanos() + 50LL * NANOS_PER_MILLI;
    const Script *script =
        script_compile(&(ScriptSpec){.source = source}, SCRIPT_FOR_UPDATE, task.arena, &err);
    if (script) {
        const Json *json = json_parse(
            task.arena, STR("{\"_source\":{\"a\":[1,2.50],\"s\":\"\xC3\xA9 x\"},\"op\":\"index\"}"),
            &err);
        ScriptRun *run = script_run_create(script, json, &task, task.arena);
        ScriptValue ctx = script_from_json(run, json), result;
        JsonWriter out = {0};
        script_set(run, SCRIPT_VARIABLE_CTX, ctx);
        if (script_run(run, &result, &err) && script_write_json(run, result, &out, &err))
            script_write_json(run, ctx, &out, &err);
        buf_free(&out.buf);
    }
    task_end(&task);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str source = {(const char *)data, size};
    if (!source.ptr || !str_is_utf8(source))
        return 0;
    run_update(source);
    if (script_compare_paths(source, size % 2 ? SCRIPT_FOR_SCORE : SCRIPT_FOR_FILTER, size, 16) ==
        PATHS_DIFFER)
        abort();
    return 0;
}
