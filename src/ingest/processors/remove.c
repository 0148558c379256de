#include "ingest/processor.h"

typedef struct Remove {
    TextTemplate *fields;
    size_t len;
    bool ignore_missing;
} Remove;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Remove *removal = config;
    const Json *field = ingest_option_required(options, "field", err);
    StrList paths = {0};
    if (!field || !json_read_strings(field, arena, &paths, err))
        return false;
    removal->fields = arena_array(arena, TextTemplate, paths.len + 1);
    removal->len = paths.len;
    for (size_t i = 0; i < paths.len; i++)
        if (!text_template_compile(&removal->fields[i], paths.items[i], arena, err))
            return false;
    return ingest_option_bool(options, "ignore_missing", &removal->ignore_missing, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Remove *removal = config;
    for (size_t i = 0; i < removal->len; i++) {
        Str path;
        if (!text_template_render(&removal->fields[i], run->doc, &path, err) ||
            (!removal->ignore_missing && !ingest_require(run->doc, path, err)))
            return false;
        ingest_remove(run->doc, path);
    }
    return true;
}

const ProcessorType remove_processor = {"remove", "field ignore_missing", sizeof(Remove), compile,
                                        apply};
