#include "ingest/functions.h"

bool uppercase_change(const void *config UNUSED, IngestDoc *doc, ScriptValue *value, Error *err)
{
    return script_string_apply(doc->values, STRING_TO_UPPER_CASE, value, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, uppercase_change, run->doc, err);
}

const ProcessorType uppercase_processor = {"uppercase", FIELD_OPTIONS, sizeof(FieldOptions),
                                           field_options_compile, apply};
