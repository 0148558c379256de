#include "ingest/field.h"

static bool trim_change(const void *config UNUSED, IngestDoc *doc, ScriptValue *value, Error *err)
{
    return script_string_apply(doc->values, STRING_TRIM, value, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, trim_change, run->doc, err);
}

const ProcessorType trim_processor = {"trim", FIELD_OPTIONS, sizeof(FieldOptions),
                                      field_options_compile, apply};
