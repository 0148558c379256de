#include "ingest/processor.h"

typedef struct Set {
    TextTemplate field;
    ValueOption value;
    bool override, ignore_empty;
} Set;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Set *set = config;
    set->override = true;
    return ingest_option_template(options, "field", &set->field, arena, err) &&
           value_option_compile(&set->value, options, arena, err) &&
           ingest_option_bool(options, "override", &set->override, err) &&
           ingest_option_bool(options, "ignore_empty_value", &set->ignore_empty, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Set *set = config;
    Str path;
    if (!text_template_render(&set->field, run->doc, &path, err))
        return false;
    const ScriptValue *kept = set->override ? NULL : ingest_find(run->doc, path);
    if (kept && kept->type != SCRIPT_NULL)
        return true;
    ScriptValue value;
    if (!value_option_get(&set->value, run->doc, set->ignore_empty, &value, err))
        return false;
    /* An empty value that is written out is meant. */
    bool literal = !set->value.copy_from.ptr && !set->value.value.texts[0].mustache;
    return (set->ignore_empty && !literal && value_is_empty(value)) ||
           ingest_set(run->doc, path, value, err);
}

const ProcessorType set_processor = {"set", "field value copy_from override ignore_empty_value",
                                     sizeof(Set), compile, apply};
