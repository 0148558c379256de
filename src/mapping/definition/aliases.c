/* Gives each alias a copy of its target under the alias's name, so nothing else knows of aliases.
 */
#include "mapping/definition/tree.h"

static bool refuse_path(const Field *alias, const char *rule, Error *err)
{
    return error_set(err, ERR_MAPPER_PARSING,
                     "Invalid [path] value [%.*s] for field alias [%.*s]: %s",
                     STR_ARG(alias->alias_of), STR_ARG(alias->path), rule);
}

bool tree_resolve_aliases(Mapping *mapping, Error *err)
{
    const Field **fields = (const Field **)mapping->fields.items;
    for (size_t i = 0; i < mapping->fields.len; i++) {
        const Field *alias = fields[i];
        if (!alias->alias_of.len)
            continue;
        const MappingNode *node = str_map_get(&mapping->nodes, alias->alias_of);
        if (!node || !node->field)
            return refuse_path(alias, "an alias must refer to an existing field in the mappings.",
                               err);
        if (node->field == alias)
            return refuse_path(alias, "an alias cannot refer to itself.", err);
        if (node->field->alias_of.len)
            return refuse_path(alias, "an alias cannot refer to another alias.", err);
        Field *copy = arena_copy(mapping->arena, node->field, sizeof *copy);
        copy->path = alias->path;
        copy->alias_of = alias->alias_of;
        copy->copy_to = (StrList){0};
        ((MappingNode *)str_map_get(&mapping->nodes, alias->path))->resolved = fields[i] = copy;
    }
    return true;
}
