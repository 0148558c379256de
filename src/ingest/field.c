#include "ingest/field.h"
#include "base/vec.h"

bool field_options_compile(void *config, const Json *options, Arena *arena UNUSED, Error *err)
{
    FieldOptions *field = config;
    if (!ingest_option_text(options, "field", &field->source, err))
        return false;
    if (!field->target.ptr)
        field->target = field->source;
    return ingest_option_string(options, "target_field", &field->target, err) &&
           ingest_option_bool(options, "ignore_missing", &field->ignore_missing, err);
}

bool ingest_read(IngestDoc *doc, Str path, bool may_lack, ScriptValue *value, Error *err)
{
    const ScriptValue *found = may_lack ? ingest_find(doc, path) : ingest_require(doc, path, err);
    *value = found ? *found : script_null();
    if (value->type == SCRIPT_NULL)
        return may_lack ||
               (found && error_set(err, ERR_ILLEGAL_ARGUMENT,
                                   "field [%.*s] is null, cannot process it.", STR_ARG(path)));
    return script_host_spend_on(doc->values, *value, err);
}

static bool check_type(Str path, ScriptValue value, ScriptType type, Error *err)
{
    return value.type == type ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "field [%.*s] of type [%s] cannot be cast to [%s]",
                     STR_ARG(path), script_type_name(value.type), script_type_name(type));
}

bool ingest_read_as(IngestDoc *doc, Str path, ScriptType type, bool may_lack, ScriptValue *value,
                    Error *err)
{
    return ingest_read(doc, path, may_lack, value, err) &&
           (value->type == SCRIPT_NULL || check_type(path, *value, type, err));
}

static bool change_one(const FieldOptions *field, FieldChange *change, bool only_strings,
                       IngestDoc *doc, ScriptValue *value, Error *err)
{
    ScriptType wanted = only_strings || value->type == SCRIPT_NULL ? SCRIPT_STRING : value->type;
    return check_type(field->source, *value, wanted, err) && change(field, doc, value, err);
}

static bool change_field(const FieldOptions *field, FieldChange *change, bool only_strings,
                         IngestDoc *doc, Error *err)
{
    ScriptValue value;
    if (!ingest_read(doc, field->source, field->ignore_missing, &value, err))
        return false;
    if (value.type == SCRIPT_NULL)
        return true;
    if (value.type != SCRIPT_LIST)
        return change_one(field, change, only_strings, doc, &value, err) &&
               ingest_set(doc, field->target, value, err);
    value = script_new_list(doc->values, value.list->items, value.list->len);
    VEC_FOR_EACH(item, value.list)
        if (!script_host_spend_on(doc->values, *item, err) ||
            !change_one(field, change, only_strings, doc, item, err))
            return false;
    return ingest_set(doc, field->target, value, err);
}

bool field_change_each(const void *config, FieldChange *change, IngestDoc *doc, Error *err)
{
    return change_field(config, change, false, doc, err);
}

bool field_change_strings(const void *config, FieldChange *change, IngestDoc *doc, Error *err)
{
    return change_field(config, change, true, doc, err);
}

bool ingest_option_text(const Json *options, const char *name, Str *text, Error *err)
{
    const Json *option = ingest_option_required(options, name, err);
    return option && json_read_string(option, text, err);
}

bool ingest_option_choice(const Json *options, const char *name, const char *const *names,
                          int *choice, Error *err)
{
    const Json *option = json_get(options, name);
    return !option || json_read_choice(option, names, choice, err);
}

bool ingest_option_strings(const Json *options, const char *name, StrList *texts, Arena *arena,
                           Error *err)
{
    const Json *option = json_get(options, name);
    return !option || json_read_strings(option, arena, texts, err);
}
