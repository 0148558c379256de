#include "ingest/processor.h"

/* The script's members stand among the options that all processors have. */
static const Json *script_members(const Json *options, Arena *arena, Error *err)
{
    static const char *const names[] = {"source", "id", "lang", "params"};
    JsonWriter text = {0};
    json_begin_object(&text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Json *member = json_get(options, names[i]);
        if (member) {
            json_key(&text, names[i]);
            json_value(&text, member);
        }
    }
    json_end_object(&text);
    const Json *json = json_parse(arena, buf_str(&text.buf), err);
    buf_free(&text.buf);
    return json;
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    const Json *json = options->type == JSON_STRING ? options : script_members(options, arena, err);
    return json && ingest_script_compile(config, json, arena, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    ScriptValue unused;
    return ingest_script_run(config, run->doc, &unused, err);
}

const ProcessorType script_processor = {"script", "source id lang params", sizeof(IngestScript),
                                        compile, apply};
