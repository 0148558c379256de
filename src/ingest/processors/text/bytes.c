#include "base/units.h"
#include "ingest/functions.h"

bool bytes_change(const void *config UNUSED, IngestDoc *doc UNUSED, ScriptValue *value, Error *err)
{
    int64_t bytes;
    if (!units_parse_bytes(script_str(*value), "Ingest Field", &bytes, err))
        return false;
    *value = script_long(bytes);
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, bytes_change, run->doc, err);
}

const ProcessorType bytes_processor = {"bytes", FIELD_OPTIONS, sizeof(FieldOptions),
                                       field_options_compile, apply};
