/* A template, rendered with fixed parameters. */
#include "script/mustache/template.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Task task;
    Error err;
    task_begin(&task, NULL, 256 << 20);
    MustacheScope scope = {
        .data = json_parse(task.arena,
                           STR("{\"a\":[1,{\"b\":\"x\\\"\"}],\"c.d\":false,\"e\":{\"f\":null}}"),
                           &err)};
    const Mustache *template = mustache_compile(task.arena, (Str){(const char *)data, size}, &err);
    if (template)
        mustache_render_json(template, &scope, &task, task.arena, &err);
    task_end(&task);
    return 0;
}
