#include "http/url.h"
#include "ingest/functions.h"

bool urldecode_change(const void *config UNUSED, IngestDoc *doc, ScriptValue *value, Error *err)
{
    Str text;
    if (!url_unescape_text(doc->scratch, script_str(*value), true, &text, err))
        return false;
    *value = script_string(text);
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, urldecode_change, run->doc, err);
}

const ProcessorType urldecode_processor = {"urldecode", FIELD_OPTIONS, sizeof(FieldOptions),
                                           field_options_compile, apply};
