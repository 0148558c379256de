#include "analysis/parts.h"
#include "ingest/field.h"

typedef struct Strip {
    FieldOptions field;
    const CharFilter *filter;
} Strip;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Strip *strip = config;
    Workshop shop = {.arena = arena, .err = err};
    Recipe recipe = recipe_begin(&shop, STR("html_strip"), STR("html_strip"), NULL);
    strip->filter = char_filter_build(&recipe);
    return strip->filter && field_options_compile(config, options, arena, err);
}

static bool change(const void *config, IngestDoc *doc, ScriptValue *value, Error *err)
{
    const Strip *strip = config;
    Str text = script_str(*value);
    /* As in Elasticsearch, text without a tag keeps its entities too. */
    if (str_find(text, '<') == STR_NOT_FOUND || str_find(text, '>') == STR_NOT_FOUND)
        return true;
    Analysis analysis = analysis_begin(doc->scratch, text, err);
    OffsetShifts shifts = {0};
    *value = script_string(strip->filter->run(strip->filter, &analysis, text, &shifts));
    return !analysis.failed;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_strings(config, change, run->doc, err);
}

const ProcessorType html_strip_processor = {"html_strip", FIELD_OPTIONS, sizeof(Strip), compile,
                                            apply};
