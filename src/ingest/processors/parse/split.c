#include "ingest/processors/parse/separator.h"

typedef struct Split {
    FieldOptions field;
    const Regex *separator;
    bool preserve_trailing;
} Split;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Split *split = config;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_regex(options, "separator", &split->separator, arena, err) &&
           ingest_option_bool(options, "preserve_trailing", &split->preserve_trailing, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Split *split = config;
    ScriptValue source, pieces;
    if (!ingest_read_as(run->doc, split->field.source, SCRIPT_STRING, split->field.ignore_missing,
                        &source, err))
        return false;
    return source.type == SCRIPT_NULL ||
           (split_text(run, split->separator, script_str(source),
                       split->preserve_trailing ? SPLIT_ALL : SPLIT_TRIMMED, &pieces, err) &&
            ingest_set(run->doc, split->field.target, pieces, err));
}

const ProcessorType split_processor = {"split", FIELD_OPTIONS " separator preserve_trailing",
                                       sizeof(Split), compile, apply};
