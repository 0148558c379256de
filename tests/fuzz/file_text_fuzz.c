/* Any Markdown or HTML is refused as bad input, or gives valid JSON. The same bytes are also tried
 * as a pattern of paths, on themselves. */
#include "connector/extract/extract.h"
#include "connector/sources/dir/pattern.h"
#include <stdlib.h>

static void extract(Str name, Str content, Task *task)
{
    JsonWriter out = {0};
    Error err;
    json_begin_object(&out);
    bool ok = extract_members(name, content, content.len % 2, task, task->arena, &out, &err);
    json_end_object(&out);
    if ((!ok && err.kind != ERR_PARSE) || !json_parse(task->arena, buf_str(&out.buf), &err))
        abort();
    buf_free(&out.buf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Task task;
    task_begin(&task, NULL, 1 << 30);
    Str content = {(const char *)data, size};
    extract(STR("a.md"), content, &task);
    extract(STR("a.html"), content, &task);
    Error err;
    const PathPattern *pattern = path_pattern_compile(task.arena, content, &err);
    if (pattern) {
        const char *name = arena_copy_str(task.arena, content).ptr;
        path_pattern_takes(pattern, path_pattern_enter(pattern, path_pattern_start(pattern), name),
                           name);
    }
    task_end(&task);
    return 0;
}
