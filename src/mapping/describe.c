#include "mapping/describe.h"
#include "mapping/definition/leaf.h"
#include "mapping/definition/tree.h"
#include "mapping/fielddata.h"
#include "mapping/mask.h"

static const struct {
    const char *name;
    bool searchable, aggregatable;
} metadata[] = {
    {"_id", true, true},         {"_ignored", true, true}, {"_index", true, true},
    {"_index_mode", true, true}, {"_routing", true, true}, {"_seq_no", true, true},
    {"_source", false, false},   {"_version", true, true},
};

static Str labels_of(const Field *field)
{
    for (size_t i = 0; field->type->params[i]; i++)
        if (field->type->params[i] == &param_meta)
            return field->param_texts[i];
    return STR_NONE;
}

static bool is_dimension_key(const Field *field)
{
    Str prefix = field->term_prefix;
    return prefix.len && field->keyed_dimensions &&
           str_map_get(field->keyed_dimensions, str_slice(prefix, 0, prefix.len - 1));
}

static Capability capability_of(const Mapping *mapping, const Field *field)
{
    const MappingNode *node = str_map_get(&mapping->nodes, field->path);
    const FieldType *type = field->type;
    return (Capability){
        .name = field->path,
        .type = type->family ? type->family : type->name,
        .field = field,
        .searchable = field->indexed || (field->doc_values && type != &binary_field_type),
        .aggregatable = (field->doc_values && !type->element) || field_has_fielddata(field),
        .is_dimension = field->in_time_series && (field->dimension || is_dimension_key(field)),
        .metric = field->in_time_series ? field->metric : METRIC_NONE,
        .is_multi_field = node && node->is_multi_field,
        .is_in_nested = mapping_nested_above(mapping, field->path),
        .labels = labels_of(field)};
}

Capabilities mapping_capabilities(const Mapping *mapping, StrList patterns, Arena *arena)
{
    Capabilities found = {0};
    for (size_t i = 0; i < COUNT_OF(metadata); i++) {
        Str name = str_from(metadata[i].name);
        if (str_matches_any_glob(name, patterns) && !mapping_hides_metadata(mapping, name))
            vec_push(arena, &found,
                     (Capability){name, name.ptr, NULL, metadata[i].searchable,
                                  metadata[i].aggregatable, .is_metadata = true});
    }
    if (str_matches_any_glob(STR("_tsid"), patterns) && mapping_field(mapping, STR("_tsid")))
        vec_push(arena, &found,
                 (Capability){STR("_tsid"), "_tsid", .aggregatable = true, .is_metadata = true});
    VEC_FOR_EACH(field, &mapping->fields)
        if (str_matches_any_glob((*field)->path, patterns))
            vec_push(arena, &found, capability_of(mapping, *field));
    VEC_FOR_EACH(pattern, &patterns) {
        const Field *key = str_find(*pattern, '*') == STR_NOT_FOUND
                               ? mapping_resolve(mapping, *pattern, arena)
                               : NULL;
        if (key && key->term_prefix.len)
            vec_push(arena, &found, capability_of(mapping, key));
    }
    return found;
}

bool mapping_object_capability(const Mapping *mapping, Str path, Capability *object)
{
    const MappingNode *node = str_map_get(&mapping->nodes, path);
    if (!node || node->field)
        return false;
    *object = (Capability){node->path, node->nested ? "nested" : "object", .is_object = true};
    return true;
}

static void write_definition(const MappingNode *leaf, bool with_defaults, JsonWriter *out)
{
    json_key_str(out, leaf->name);
    json_begin_object(out);
    leaf_print(leaf->field, out);
    if (with_defaults)
        leaf_print_defaults(leaf->field, out);
    if (leaf->children.len) {
        json_put_object(out, "fields");
        VEC_FOR_EACH(child, &leaf->children)
            write_definition(*child, with_defaults, out);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_field(Str path, const MappingNode *leaf, bool with_defaults, JsonWriter *out)
{
    json_key_str(out, path);
    json_begin_object(out);
    json_put_string(out, "full_name", path);
    json_put_object(out, "mapping");
    if (leaf)
        write_definition(leaf, with_defaults, out);
    json_end_object(out);
    json_end_object(out);
}

void mapping_write_fields(const Mapping *mapping, StrList patterns, bool with_defaults,
                          JsonWriter *out)
{
    for (size_t i = 0; i < COUNT_OF(metadata); i++)
        if (str_matches_any_glob(str_from(metadata[i].name), patterns))
            write_field(str_from(metadata[i].name), NULL, with_defaults, out);
    VEC_FOR_EACH(field, &mapping->fields) {
        const MappingNode *node = str_map_get(&mapping->nodes, (*field)->path);
        if (node && str_matches_any_glob(node->path, patterns))
            write_field(node->path, node, with_defaults, out);
    }
}
