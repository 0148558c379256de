/* A new mapping is built afresh from its base's JSON, so the two share no memory. */
#include "mapping/definition/tree.h"
#include "mapping/mask/rules.h"

static bool copy_base(Mapping *mapping, const Mapping *base, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const Json *definition = json_parse(scratch, base->json, err);
    bool ok = definition && tree_merge(mapping, base, definition, LIMITS_UNCHECKED, err);
    arena_free(scratch);
    return ok;
}

static Mapping *build(const Mapping *base, const Json *update, const Settings *settings,
                      Limits limits, Error *err)
{
    bool is_update = limits != LIMITS_UNCHECKED;
    Arena *arena = arena_create(NULL);
    Mapping *mapping = arena_new(arena, Mapping);
    atomic_init(&mapping->references, 1);
    mapping->arena = arena;
    mapping->root.name = mapping->root.path = STR("_doc");
    mapping->next_field_id = base ? base->next_field_id : DOC_COUNT_FIELD_ID + 1;
    mapping->date_detection.on = true;
    if (settings)
        settings_apply(arena, &mapping->settings, settings);
    if (series_read_settings(&mapping->settings, arena, &mapping->series, err) &&
        catalog_open(&mapping->settings, base ? base->catalog : NULL, is_update, arena,
                     &mapping->catalog, err) &&
        (!base || !is_update || copy_base(mapping, base, err)) &&
        (!update || tree_merge(mapping, base, update, limits, err)) &&
        tree_add_timestamp(mapping, base, err) && tree_seal(mapping, err) &&
        (!is_update || tree_check_series(mapping, err)))
        return mapping;
    arena_free(arena);
    return NULL;
}

Mapping *mapping_merge(const Mapping *base, const Json *update, const Settings *settings,
                       Error *err)
{
    return build(base, update, settings, LIMITS_REFUSE, err);
}

Mapping *mapping_merge_discovered(const Mapping *base, const Json *update, Error *err)
{
    return build(base, update, &base->settings,
                 base->ignores_excess ? LIMITS_DROP_EXCESS : LIMITS_REFUSE, err);
}

Mapping *mapping_restore(const Mapping *base, const Json *stored, const Settings *settings,
                         Error *err)
{
    return build(base, stored, settings, LIMITS_UNCHECKED, err);
}

Mapping *mapping_retain(const Mapping *mapping)
{
    Mapping *shared = (Mapping *)mapping;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void mapping_release(Mapping *mapping)
{
    if (mapping && atomic_fetch_sub_explicit(&mapping->references, 1, memory_order_acq_rel) == 1)
        arena_free(mapping->arena);
}

Str mapping_json(const Mapping *mapping)
{
    return mapping->json;
}

bool mapping_routing_required(const Mapping *mapping)
{
    return mapping->routing_required;
}

const Field *mapping_field(const Mapping *mapping, Str name)
{
    const MappingNode *node = str_map_get(&mapping->nodes, name);
    if (node)
        return node->resolved ? node->resolved : node->field;
    const Field *part = str_map_get(&mapping->named_parts, name);
    if (part)
        return part;
    if (mapping_hides_metadata(mapping, name))
        return NULL;
    for (size_t i = 0; i < META_SYNC_OWNER; i++)
        if (str_equals(name, meta_schemas[i].name))
            return i != META_TSID || mapping->series.enabled ? &mapping->meta_fields[i] : NULL;
    if (str_equals(name, mapping->index_mode.path))
        return &mapping->index_mode;
    return str_equals(name, mapping->ignored.path) ? &mapping->ignored : NULL;
}

const Field *mapping_doc_count(const Mapping *mapping)
{
    return &mapping->doc_count;
}

const Field *mapping_resolve(const Mapping *mapping, Str name, Arena *arena)
{
    const Field *field = mapping_field(mapping, name);
    for (size_t end = 1; !field && end + 1 < name.len && end <= FIELD_PATH_MAX; end++) {
        const Field *outer =
            name.ptr[end] == '.' ? mapping_field(mapping, str_slice(name, 0, end)) : NULL;
        if (outer && outer->type == &flattened_field_type)
            field = flattened_key_field(outer, name, arena);
        else if (mapping->masking && name.ptr[end] == '.')
            field = masking_resolve_key(mapping->masking, name, end, arena);
    }
    if (!field && mapping->masking)
        masking_note_miss(mapping, name, arena);
    return field;
}

bool field_type_value_kind(Str type, ValueKind *kind)
{
    const FieldType *found = field_type_find(type);
    if (found)
        *kind = found->prototype.format.kind;
    return found;
}

FieldList mapping_match_fields(const Mapping *mapping, Str pattern, Arena *arena)
{
    VEC(const Field *) found = {0};
    if (str_find(pattern, '*') == STR_NOT_FOUND) {
        const Field *field = mapping_resolve(mapping, pattern, arena);
        if (field)
            vec_push(arena, &found, field);
    } else {
        VEC_FOR_EACH(field, &mapping->fields) {
            if (str_matches_glob((*field)->path, pattern))
                vec_push(arena, &found, *field);
        }
    }
    return (FieldList){found.items, found.len};
}

const AnalyzerCatalog *mapping_catalog(const Mapping *mapping)
{
    return mapping->catalog;
}

const Analyzer *mapping_analyzer(const Mapping *mapping, Str name)
{
    return catalog_analyzer(mapping->catalog, name);
}
