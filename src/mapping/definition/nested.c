#include "mapping/definition/tree.h"

const Setting setting_nested_fields_limit = {.name = "index.mapping.nested_fields.limit",
                                             .type = SETTING_INT,
                                             .fallback = "100",
                                             .flags = SETTING_DYNAMIC};
const Setting setting_nested_objects_limit = {.name = "index.mapping.nested_objects.limit",
                                              .type = SETTING_INT,
                                              .fallback = "10000",
                                              .flags = SETTING_DYNAMIC};

const NestedObject *mapping_nested(const Mapping *mapping, Str path)
{
    const MappingNode *node = mapping->nested_count ? str_map_get(&mapping->nodes, path) : NULL;
    return node ? node->nested : NULL;
}

StrList mapping_nested_paths(const Mapping *mapping, Arena *arena)
{
    VEC(Str) paths = {0};
    VEC_FOR_EACH(entry, &mapping->nodes)
        if (((const MappingNode *)entry->value)->nested)
            vec_push(arena, &paths, entry->key);
    return (StrList){paths.items, paths.len};
}

const NestedObject *mapping_nested_above(const Mapping *mapping, Str path)
{
    const NestedObject *found = NULL;
    for (size_t end = path.len; mapping->nested_count && !found && end-- > 0;)
        if (path.ptr[end] == '.')
            found = mapping_nested(mapping, str_slice(path, 0, end));
    return found;
}

bool nested_reaches_root(const NestedObject *object)
{
    while (object && !object->include_in_root && object->include_in_parent)
        object = object->parent;
    return !object || object->include_in_root;
}

bool nested_is_below(const NestedObject *object, Str path)
{
    while (object && !str_equals(object->level.parent, path))
        object = object->parent;
    return object != NULL;
}

bool tree_merge_nesting(Mapping *mapping, MappingNode *object, bool existed, const Json *definition,
                        Error *err)
{
    const Json *type = json_get(definition, "type");
    bool nested = type && str_is(type->text, "nested");
    if (existed && nested != (object->nested != NULL))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "can't merge a non-nested mapping [%.*s] with a nested mapping",
                         STR_ARG(object->path));
    if (nested && !object->nested) {
        object->nested = arena_new(mapping->arena, NestedObject);
        object->nested->level.path = object->path;
        mapping->nested_count++;
    }
    return true;
}

bool tree_merge_inclusion(MappingNode *object, bool existed, const Json *member, Error *err)
{
    bool *option = json_key_is(member, "include_in_root") ? &object->nested->include_in_root
                                                          : &object->nested->include_in_parent;
    bool before = *option;
    return json_read_bool(member, option, err) &&
           (!existed || before == *option ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "the [%.*s] parameter can't be updated on a nested object mapping",
                      STR_ARG(member->key)));
}

bool tree_check_nested_count(const Mapping *mapping, Error *err)
{
    int64_t limit = setting_int(&setting_nested_fields_limit, &mapping->settings);
    return mapping->nested_count <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Limit of nested fields [%lld] has been exceeded",
                     (long long)limit);
}

static bool check_copies(const Mapping *mapping, const MappingNode *leaf, Error *err)
{
    const NestedObject *from = mapping_nested_above(mapping, leaf->path);
    VEC_FOR_EACH(target, &leaf->field->copy_to) {
        const NestedObject *to = mapping_nested_above(mapping, *target);
        if (!to || to == from || nested_is_below(from, to->level.path))
            continue;
        Str source = from ? from->level.path : STR("null");
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Illegal combination of [copy_to] and [nested] mappings: [copy_to] may "
                         "only copy data to the current nested document or any of its parents, "
                         "however one [copy_to] directive is trying to copy data from nested "
                         "object [%.*s] to [%.*s]",
                         STR_ARG(source), STR_ARG(to->level.path));
    }
    return true;
}

bool tree_seal_nested(Mapping *mapping, Error *err)
{
    if (mapping->nested_count == 0)
        return true;
    mapping->nested_objects_limit = setting_int(&setting_nested_objects_limit, &mapping->settings);
    VEC_FOR_EACH(entry, &mapping->nodes) {
        NestedObject *nested = ((MappingNode *)entry->value)->nested;
        if (nested && (nested->parent = mapping_nested_above(mapping, nested->level.path)))
            nested->level.parent = nested->parent->level.path;
    }
    VEC_FOR_EACH(entry, &mapping->nodes) {
        const MappingNode *node = entry->value;
        if (node->field && !check_copies(mapping, node, err))
            return false;
    }
    return true;
}
