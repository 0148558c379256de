/* The input is a field for the processors that parse text, and a pipeline of its own. */
#include "ingest/pipeline.h"

#define ON_TEXT(type, more) "{\"" type "\":{\"field\":\"a\",\"ignore_failure\":true," more "}},"
#define TO_B "\"target_field\":\"b\""

static const char *const parsers[] = {
    ON_TEXT("csv", "\"target_fields\":[\"x\",\"y\",\"z\"],\"trim\":true"),
    ON_TEXT("uri_parts", TO_B),
    ON_TEXT("urldecode", TO_B),
    ON_TEXT("convert", TO_B ",\"type\":\"auto\""),
    ON_TEXT("json", TO_B ",\"allow_duplicate_keys\":true,\"strict_json_parsing\":false"),
};

static const Json *find_none(const void *context UNUSED, Str name UNUSED)
{
    return NULL;
}

static void run_on(Str definition, Str source, Task *task)
{
    Error err;
    const Json *json = json_parse(task->arena, definition, &err);
    const Pipeline *pipeline = json ? pipeline_compile(STR("p"), json, task->arena, &err) : NULL;
    IngestRun *run = ingest_run_create((PipelineStore){.find = find_none}, task, task->arena);
    IngestAddress address = {.index = STR("a-b-c")};
    if (pipeline && ingest_run_load(run, &address, source, &err) &&
        pipeline_run(pipeline, run, &err))
        ingest_doc_finish(run->doc, &address, &source, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Task task;
    task_begin(&task, NULL, 64 << 20);
    Str text = {(const char *)data, size};
    JsonWriter source = {0};
    json_begin_object(&source);
    json_put_string(&source, "a", text);
    json_end_object(&source);
    Buf definition = {0};
    buf_append_str(&definition, STR("{\"processors\":["));
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        buf_append_str(&definition, str_from(parsers[i]));
    buf_append_str(&definition, STR("{\"fingerprint\":{\"fields\":[\"b\"]}}]}"));
    run_on(buf_str(&definition), buf_str(&source.buf), &task);
    run_on(text, buf_str(&source.buf), &task);
    buf_free(&definition);
    buf_free(&source.buf);
    task_end(&task);
    return 0;
}
