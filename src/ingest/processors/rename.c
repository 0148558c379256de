#include "ingest/processor.h"

typedef struct Rename {
    TextTemplate field, target;
    bool ignore_missing, override;
} Rename;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Rename *move = config;
    return ingest_option_template(options, "field", &move->field, arena, err) &&
           ingest_option_template(options, "target_field", &move->target, arena, err) &&
           ingest_option_bool(options, "ignore_missing", &move->ignore_missing, err) &&
           ingest_option_bool(options, "override", &move->override, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Rename *move = config;
    IngestDoc *doc = run->doc;
    Str from, to;
    if (!text_template_render(&move->field, doc, &from, err) ||
        !text_template_render(&move->target, doc, &to, err))
        return false;
    const ScriptValue *found = ingest_find(doc, from);
    if (!found)
        return move->ignore_missing ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "field [%.*s] doesn't exist", STR_ARG(from));
    ScriptValue value = *found;
    if (!move->override && ingest_find(doc, to))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "field [%.*s] already exists", STR_ARG(to));
    /* Removing comes first, since `a` may become `a.b`. A failure must leave the value in place. */
    ScriptValue parent = ingest_parent(doc, from), items = script_null();
    if (parent.type == SCRIPT_LIST)
        items = script_new_list(doc->values, parent.list->items, parent.list->len);
    ingest_remove(doc, from);
    if (ingest_set(doc, to, value, err))
        return true;
    Error unused;
    if (parent.type == SCRIPT_LIST)
        *parent.list = *items.list;
    else
        ingest_set(doc, from, value, &unused);
    return false;
}

const ProcessorType rename_processor = {"rename", "field target_field ignore_missing override",
                                        sizeof(Rename), compile, apply};
