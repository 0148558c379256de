/* Another name for a field. Look-ups give a copy of the target; see definition/aliases.c. */
#include "mapping/types/type.h"

static bool alias_index(const Field *field, const Json *value UNUSED, ValueSink *sink UNUSED,
                        Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot write to a field alias [%.*s].",
                     STR_ARG(field->path));
}

static bool apply_path(Field *field, const Json *value, Arena *arena, Error *err UNUSED)
{
    field->alias_of = arena_copy_str(arena, value->text);
    return true;
}

static bool alias_finish(Field *field, Error *err)
{
    return field->alias_of.len ||
           error_set(err, ERR_MAPPER_PARSING,
                     "The [path] property must be specified for field [%.*s].",
                     STR_ARG(field->path));
}

static const Param path = {"path", PARAM_STRING, "null", PARAM_UPDATABLE, .apply = apply_path};

const FieldType alias_field_type = {
    .name = "alias",
    .params = (const Param *const[]){&path, NULL},
    .finish = alias_finish,
    .index = alias_index,
};
