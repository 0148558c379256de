#include "base/vec.h"
#include "ingest/processor.h"

typedef struct Append {
    TextTemplate field;
    ValueOption value;
    bool allow_duplicates, ignore_empty;
} Append;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Append *append = config;
    append->allow_duplicates = true;
    return ingest_option_template(options, "field", &append->field, arena, err) &&
           value_option_compile(&append->value, options, arena, err) &&
           ingest_option_bool(options, "allow_duplicates", &append->allow_duplicates, err) &&
           ingest_option_bool(options, "ignore_empty_values", &append->ignore_empty, err);
}

static ScriptValue as_list(ScriptRun *values, ScriptValue value)
{
    return value.type == SCRIPT_LIST ? value : script_new_list(values, &value, 1);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Append *append = config;
    IngestDoc *doc = run->doc;
    Str path;
    ScriptValue more;
    if (!text_template_render(&append->field, doc, &path, err) ||
        !value_option_get(&append->value, doc, append->ignore_empty, &more, err))
        return false;
    const ScriptValue *present = ingest_find(doc, path);
    ScriptValue list =
        present ? as_list(doc->values, *present) : script_new_list(doc->values, NULL, 0);
    uint32_t old_len = list.list->len;
    ScriptValue added = append->allow_duplicates ? list : script_new_list(doc->values, NULL, 0);
    more = as_list(doc->values, more);
    VEC_FOR_EACH(item, more.list)
        if (!append->ignore_empty || !value_is_empty(*item))
            script_list_add(doc->values, added, *item);
    if (!append->allow_duplicates && !script_list_add_absent(doc->values, list, added, err))
        return false;
    bool changed = list.list->len > old_len || (!present && !append->ignore_empty);
    return !changed || ingest_set(doc, path, list, err);
}

const ProcessorType append_processor = {
    "append", "field value copy_from allow_duplicates ignore_empty_values", sizeof(Append), compile,
    apply};
