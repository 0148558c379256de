/* Turns a merged tree into the tables that documents and queries read. */
#include "mapping/definition/leaf.h"
#include "mapping/definition/tree.h"
#include <stdlib.h>

static int compare_nodes(const void *a, const void *b)
{
    return str_compare((*(const MappingNode *const *)a)->name,
                       (*(const MappingNode *const *)b)->name);
}

static int compare_fields(const void *a, const void *b)
{
    return str_compare((*(const Field *const *)a)->path, (*(const Field *const *)b)->path);
}

void tree_index_children(Arena *arena, MappingNode *object)
{
    /* At most a quarter full, so nearly every look-up ends at its first slot. */
    object->slot_bits = 1;
    while ((size_t)1 << object->slot_bits < 4 * object->children.len)
        object->slot_bits++;
    object->slots = arena_array(arena, ChildSlot, (size_t)1 << object->slot_bits);
    VEC_FOR_EACH(child, &object->children) {
        Str name = (*child)->name;
        *object_slot(object, name) = (ChildSlot){name_key(name), name.len, *child};
    }
}

static void seal_node(Arena *arena, MappingNode *node, Dynamic inherited)
{
    if (node->children.len)
        qsort((void *)node->children.items, node->children.len, sizeof(MappingNode *),
              compare_nodes);
    node->effective_dynamic = node->dynamic ? node->dynamic : inherited;
    if (!node->field)
        tree_index_children(arena, node);
    VEC_FOR_EACH(child, &node->children)
        seal_node(arena, *child, node->effective_dynamic);
}

static bool check_copy_to(const Mapping *mapping, const Field *field, Error *err)
{
    VEC_FOR_EACH(target, &field->copy_to) {
        const MappingNode *node = str_map_get(&mapping->nodes, *target);
        if (node && node->is_multi_field)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[copy_to] may not be used to copy to a multi-field: [%.*s]",
                             STR_ARG(*target));
        if (node && !node->field)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Cannot copy to field [%.*s] since it is mapped as an object",
                             STR_ARG(*target));
    }
    return true;
}

static void assign_position_slots(Mapping *mapping, Field *field)
{
    if (field->analyzer || field->type->counts_values)
        field->position_slot = mapping->position_slots++;
    for (size_t i = 0; i < leaf_part_count(field->type); i++)
        if (field->parts[i].analyzer)
            field->parts[i].position_slot = mapping->position_slots++;
}

static void derive_parts(Mapping *mapping, Field *field)
{
    field->type->derive_parts(field, mapping->arena);
    for (size_t i = 0; i < leaf_part_count(field->type); i++)
        if (!str_map_get(&mapping->nodes, field->parts[i].path))
            str_map_put(mapping->arena, &mapping->named_parts, field->parts[i].path,
                        &field->parts[i]);
}

static bool list_fields(Mapping *mapping, Error *err)
{
    VEC_FOR_EACH(entry, &mapping->nodes) {
        Field *field = ((MappingNode *)entry->value)->field;
        if (field && field->type->derive_parts)
            derive_parts(mapping, field);
    }
    if (!tree_seal_passthrough(mapping, err))
        return false;
    const Field **fields = arena_array(mapping->arena, const Field *,
                                       mapping->nodes.len + mapping->named_parts.len + 1);
    size_t count = 0;
    VEC_FOR_EACH(entry, &mapping->named_parts)
        fields[count++] = entry->value;
    VEC_FOR_EACH(entry, &mapping->nodes) {
        Field *field = ((MappingNode *)entry->value)->field;
        if (!field)
            continue;
        if (!check_copy_to(mapping, field, err))
            return false;
        assign_position_slots(mapping, field);
        mapping->stores_whole |= field->stored;
        if (field->constant.ptr)
            vec_push(mapping->arena, &mapping->constants, field);
        fields[count++] = field;
    }
    qsort((void *)fields, count, sizeof(const Field *), compare_fields);
    mapping->fields = (FieldList){fields, count};
    return true;
}

static bool choose_detected_formats(Mapping *mapping, Error *err)
{
    mapping->detected_formats = mapping->date_formats;
    if (mapping->date_formats.items)
        return true;
    const DateFormat *defaults[] = {
        &date_format_default,
        date_format_compile(mapping->arena, STR("yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis"),
                            err)};
    mapping->detected_formats = (DateFormatList){
        arena_copy(mapping->arena, (const void *)defaults, sizeof defaults), COUNT_OF(defaults)};
    return defaults[1];
}

static Field meta_field(FieldSchema schema)
{
    const FieldType *type =
        schema.column == COLUMN_ORDINAL ? &keyword_field_type : &long_field_type;
    Field field = type->prototype;
    field.type = type;
    field.schema = schema;
    field.path = field.source_path = schema.name;
    return field;
}

static void add_meta_fields(Mapping *mapping)
{
    for (size_t i = 0; i < FIRST_MAPPED_FIELD; i++)
        mapping->meta_fields[i] = meta_field(meta_schemas[i]);
    mapping->meta_fields[META_TSID].format.kind = VALUE_TSID;
    mapping->meta_fields[META_ID].in_time_series = mapping->series.enabled;
    mapping->doc_count =
        meta_field((FieldSchema){DOC_COUNT_FIELD, DOC_COUNT_FIELD_ID, .column = COLUMN_LONG});
    mapping->doc_count.rebuilt = true;
    mapping->ignored = meta_field((FieldSchema){STR("_ignored"), IGNORED_FIELD_ID, COLUMN_ORDINAL,
                                                POSTINGS_DOCS, .omit_norms = true});
    Field *mode = &mapping->index_mode;
    *mode = constant_keyword_field_type.prototype;
    mode->type = &constant_keyword_field_type;
    mode->schema.id = IGNORED_FIELD_ID;
    mode->schema.name = mode->path = mode->source_path = STR("_index_mode");
    mode->constant = setting_str(&setting_index_mode, &mapping->settings);
}

bool tree_seal(Mapping *mapping, Error *err)
{
    if (!tree_seal_series(mapping, err) || !list_fields(mapping, err) ||
        !choose_detected_formats(mapping, err))
        return false;
    seal_node(mapping->arena, &mapping->root, DYNAMIC_TRUE);
    add_meta_fields(mapping);
    mapping->stores_whole |= mapping->nested_count > 0;
    mapping->array_objects_limit = setting_int(&setting_array_objects_limit, &mapping->settings);
    /* An ignored dimension would mix two series. */
    mapping->ignores_excess =
        setting_bool(&setting_ignore_excess_fields, &mapping->settings) && !mapping->series.enabled;
    mapping->is_full =
        mapping->ignores_excess &&
        (int64_t)mapping->nodes.len >= setting_int(&setting_total_fields_limit, &mapping->settings);
    mapping->json = tree_print(mapping, mapping->arena);
    return tree_resolve_aliases(mapping, err) && tree_seal_nested(mapping, err) &&
           tree_seal_index_sort(mapping, err);
}
