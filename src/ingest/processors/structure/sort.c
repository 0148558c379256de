#include "ingest/field.h"

typedef struct Sort {
    FieldOptions field;
    int descending;
} Sort;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    static const char *const orders[] = {"asc", "desc", NULL};
    Sort *sort = config;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_choice(options, "order", orders, &sort->descending, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Sort *sort = config;
    IngestDoc *doc = run->doc;
    ScriptValue value;
    if (!ingest_read_as(doc, sort->field.source, SCRIPT_LIST, false, &value, err))
        return false;
    value = script_new_list(doc->values, value.list->items, value.list->len);
    return script_list_sort(doc->values, value, sort->descending, err) &&
           ingest_set(doc, sort->field.target, value, err);
}

const ProcessorType sort_processor = {"sort", "field target_field order", sizeof(Sort), compile,
                                      apply};
