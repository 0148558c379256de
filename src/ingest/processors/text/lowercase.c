#include "ingest/functions.h"

bool lowercase_change(const void *config UNUSED, IngestDoc *doc, ScriptValue *value, Error *err)
{
    return script_string_apply(doc->values, STRING_TO_LOWER_CASE, value, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, lowercase_change, run->doc, err);
}

const ProcessorType lowercase_processor = {"lowercase", FIELD_OPTIONS, sizeof(FieldOptions),
                                           field_options_compile, apply};
