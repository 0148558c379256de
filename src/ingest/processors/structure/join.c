#include "ingest/field.h"

typedef struct Join {
    FieldOptions field;
    Str separator;
} Join;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Join *join = config;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_text(options, "separator", &join->separator, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Join *join = config;
    ScriptValue value;
    return ingest_read_as(run->doc, join->field.source, SCRIPT_LIST, false, &value, err) &&
           script_list_join(run->doc->values, &value, join->separator, err) &&
           ingest_set(run->doc, join->field.target, value, err);
}

const ProcessorType join_processor = {"join", "field target_field separator", sizeof(Join), compile,
                                      apply};
