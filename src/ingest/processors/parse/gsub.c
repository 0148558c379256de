#include "ingest/processors/parse/separator.h"

typedef struct Gsub {
    FieldOptions field;
    const Regex *pattern;
    Str replacement;
} Gsub;

typedef struct Replacing {
    FieldOptions field;
    RegexMatcher *matcher;
    Str replacement;
} Replacing;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Gsub *gsub = config;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_regex(options, "pattern", &gsub->pattern, arena, err) &&
           ingest_option_text(options, "replacement", &gsub->replacement, err);
}

static bool replace(const void *context, IngestDoc *doc, ScriptValue *value, Error *err)
{
    const Replacing *replacing = context;
    Buf *out = &doc->text.buf;
    out->len = 0;
    bool ok = regex_replace(replacing->matcher, script_str(*value), replacing->replacement, true,
                            out, err);
    if (!script_host_spend(doc->values, regex_steps(replacing->matcher), err) || !ok)
        return false;
    if (!str_equals(buf_str(out), script_str(*value)))
        *value = script_copy_string(doc->values, buf_str(out));
    return task_check(doc->task, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Gsub *gsub = config;
    Replacing replacing = {gsub->field, pattern_matcher(run->arena, gsub->pattern),
                           gsub->replacement};
    return field_change_strings(&replacing, replace, run->doc, err);
}

const ProcessorType gsub_processor = {"gsub", FIELD_OPTIONS " pattern replacement", sizeof(Gsub),
                                      compile, apply};
