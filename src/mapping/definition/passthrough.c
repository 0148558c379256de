/* A passthrough object has no subobjects, and its fields also answer to their names alone. */
#include "mapping/definition/tree.h"
#include <stdlib.h>

bool tree_merge_passthrough(Mapping *mapping, MappingNode *object, bool existed,
                            const Json *definition, Error *err)
{
    const Json *type = json_get(definition, "type");
    if (!type || !str_is(type->text, "passthrough"))
        return true;
    if (!object->passthrough) {
        if (existed || object->children.len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "can't merge a passthrough mapping [%.*s] with an object mapping",
                             STR_ARG(object->path));
        object->passthrough = arena_new(mapping->arena, Passthrough);
        object->passthrough->priority = -1;
        object->flat = true;
    }
    Passthrough *options = object->passthrough;
    const Json *priority = json_get(definition, "priority");
    const Json *dimension = json_get(definition, param_dimension.name);
    bool had_dimensions = options->has_dimensions;
    if ((priority && !json_read_int(priority, 0, INT32_MAX, &options->priority, err)) ||
        (dimension && !json_read_bool(dimension, &options->has_dimensions, err)))
        return false;
    if (existed && had_dimensions != options->has_dimensions)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the [%s] parameter can't be updated for the object mapping [%.*s]",
                         param_dimension.name, STR_ARG(object->path));
    return options->priority >= 0 ||
           error_set(err, ERR_MAPPER_PARSING,
                     "Pass-through object [%.*s] is missing a non-negative value for parameter "
                     "[priority]",
                     STR_ARG(object->path));
}

void passthrough_adopt(const MappingNode *parent, Field *field)
{
    if (!parent->passthrough || !parent->passthrough->has_dimensions || !field->doc_values ||
        field->metric || field->normalizer)
        return;
    for (size_t i = 0; field->type->params[i]; i++) {
        if (field->type->params[i] == &param_dimension) {
            field->dimension = true;
            field->param_texts[i] = STR("true");
        }
    }
}

static void pass_fields(Mapping *mapping, const MappingNode *object, const MappingNode *parent)
{
    VEC_FOR_EACH(child, &parent->children) {
        Str name = str_skip((*child)->path, object->path.len + 1);
        if ((*child)->field->alias_of.len || str_map_get(&mapping->nodes, name) ||
            str_map_get(&mapping->named_parts, name) || field_name_is_reserved(name))
            continue;
        Field *copy = arena_copy(mapping->arena, (*child)->field, sizeof *copy);
        copy->path = name;
        copy->copy_to = (StrList){0};
        str_map_put(mapping->arena, &mapping->named_parts, name, copy);
        pass_fields(mapping, object, *child);
    }
}

static int by_falling_priority(const void *a, const void *b)
{
    return COMPARE((*(const MappingNode *const *)b)->passthrough->priority,
                   (*(const MappingNode *const *)a)->passthrough->priority);
}

bool tree_seal_passthrough(Mapping *mapping, Error *err)
{
    VEC(const MappingNode *) objects = {0};
    VEC_FOR_EACH(entry, &mapping->nodes)
        if (((const MappingNode *)entry->value)->passthrough)
            vec_push(mapping->arena, &objects, entry->value);
    if (objects.len)
        qsort((void *)objects.items, objects.len, sizeof(const MappingNode *), by_falling_priority);
    VEC_FOR_EACH(object, &objects) {
        if (object > objects.items &&
            object[-1]->passthrough->priority == (*object)->passthrough->priority)
            return error_set(err, ERR_MAPPER_PARSING,
                             "Pass-through object [%.*s] has a conflicting param [priority=%d] "
                             "with object [%.*s]",
                             STR_ARG((*object)->path), (*object)->passthrough->priority,
                             STR_ARG(object[-1]->path));
        pass_fields(mapping, *object, *object);
    }
    return true;
}
