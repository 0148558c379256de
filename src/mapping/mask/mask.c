/* Builds a masked mapping: a tree of its own over the fields of the whole one. A field that holds a
 * hidden one's values under another name is hidden with it. */
#include "mapping/definition/tree.h"
#include "mapping/mask/rules.h"

typedef struct Masker {
    const Mapping *whole;
    Mapping *masked;
    Masking *masking;
    Arena *arena;
    StrMap receivers; /* The fields that a hidden one is copied to. */
} Masker;

/* The members that a value may have in a source. Its column cannot leave one out. */
static Str members_of(const Field *field)
{
    static const struct {
        const char *type, *members;
    } kinds[] = {{"geo_point", "lat lon coordinates"},
                 {"*_range", "gt gte lt lte"},
                 {"histogram", "values counts"},
                 {"aggregate_metric_double", "min max sum value_count"},
                 {"completion", "input weight contexts"}};
    for (size_t i = 0; field->type->takes_whole && i < COUNT_OF(kinds); i++)
        if (str_matches_glob(str_from(field_type_name(field)), str_from(kinds[i].type)))
            return str_from(kinds[i].members);
    return STR_NONE;
}

static bool has_open_keys(const Field *field)
{
    return field->type == &flattened_field_type ||
           strcmp(field_type_name(field), "rank_features") == 0;
}

static bool is_allowed(const Masker *masker, const Field *field)
{
    const FieldMask *mask = &masker->masking->mask;
    Str owner = field->source_path;
    if (has_open_keys(field))
        return mask_allows_all_keys(mask, owner);
    bool allowed = mask_allows(mask, field->schema.name, owner);
    for (Str rest = members_of(field), member;
         allowed && rest.len && str_split_next(&rest, ' ', &member);)
        allowed = mask_allows(
            mask, arena_format(masker->arena, "%.*s.%.*s", STR_ARG(owner), STR_ARG(member)), owner);
    return allowed;
}

static bool receives_hidden(const Masker *masker, const Field *field)
{
    return str_map_get(&masker->receivers, field->source_path) != NULL;
}

/* A target may be a key of a flattened field, so the names above it count too. */
static void find_receivers(Masker *masker)
{
    VEC_FOR_EACH(field, &masker->whole->fields) {
        if ((*field)->copy_to.len == 0 || is_allowed(masker, *field))
            continue;
        VEC_FOR_EACH(target, &(*field)->copy_to)
            for (size_t end = 1; end <= target->len; end++)
                if (end == target->len || target->ptr[end] == '.')
                    str_map_put(masker->arena, &masker->receivers, str_slice(*target, 0, end),
                                masker);
    }
}

/* `field` may be an alias's copy, a part, or the short name of a passthrough field. */
static bool shows(const Masker *masker, const Field *field)
{
    return is_allowed(masker, field) && !receives_hidden(masker, field) &&
           (field->alias_of.len == 0 ||
            mask_allows(&masker->masking->mask, field->path, field->alias_of));
}

static Field *without_hidden_targets(const Masker *masker, Field *field)
{
    if (field->copy_to.len == 0)
        return field;
    Field *copy = arena_copy(masker->arena, field, sizeof *field);
    copy->copy_to = (StrList){arena_array(masker->arena, Str, field->copy_to.len), 0};
    VEC_FOR_EACH(name, &field->copy_to) {
        const Field *target = mapping_field(masker->whole, *name);
        if (target && shows(masker, target))
            copy->copy_to.items[copy->copy_to.len++] = *name;
    }
    return copy;
}

/* Returns whether any is left. */
static bool keep_children(Masker *masker, MappingNode *parent)
{
    const MappingNode original = *parent;
    memset(&parent->children, 0, sizeof parent->children);
    VEC_FOR_EACH(child, &original.children) {
        MappingNode *node = arena_copy(masker->arena, *child, sizeof *node);
        if (node->field && !shows(masker, node->resolved ? node->resolved : node->field))
            continue;
        bool has_children = keep_children(masker, node);
        if (node->field)
            node->field = without_hidden_targets(masker, node->field);
        else if (!has_children && ((*child)->children.len ||
                                   !mask_allows(&masker->masking->mask, node->path, node->path)))
            continue;
        vec_push(masker->arena, &parent->children, node);
        str_map_put(masker->arena, &masker->masked->nodes, node->path, node);
    }
    if (!parent->field)
        tree_index_children(masker->arena, parent);
    return parent->children.len > 0;
}

/* A multi-field that shows without its parent has no place in the tree, and is found as a part. */
static void keep_fields(Masker *masker)
{
    Mapping *masked = masker->masked;
    const Field **fields = arena_array(masker->arena, const Field *, masker->whole->fields.len);
    masked->fields = (FieldList){fields, 0};
    VEC_FOR_EACH(each, &masker->whole->fields) {
        const Field *field = *each;
        if (shows(masker, field)) {
            if (!str_map_get(&masked->nodes, field->path))
                str_map_put(masker->arena, &masked->named_parts, field->path, (void *)field);
            fields[masked->fields.len++] = mapping_field(masked, field->path);
            continue;
        }
        if (field->type == &flattened_field_type && !receives_hidden(masker, field))
            str_map_put(masker->arena, &masker->masking->by_keys, field->path, (void *)field);
        bool is_own = str_equals(field->path, field->schema.name);
        masker->masking->hides_tsid |= is_own && (field->dimension || field->dimension_keys.len ||
                                                  field == masked->series.timestamp);
    }
}

static void release_whole(void *whole)
{
    mapping_release(whole);
}

Mapping *mapping_mask(const Mapping *whole, const FieldMask *mask, Str routing_field)
{
    Arena *arena = arena_create(NULL);
    arena_defer(arena, release_whole, mapping_retain(whole));
    Masking *masking = arena_new(arena, Masking);
    *masking = (Masking){whole, mask_copy(mask, arena),
                         .routing_field = arena_copy_str(arena, routing_field)};
    /* The count of references, which comes first, is not ours to read. */
    Mapping *masked = arena_new(arena, Mapping);
    size_t start = offsetof(Mapping, arena);
    memcpy((char *)masked + start, (const char *)whole + start, sizeof *whole - start);
    atomic_init(&masked->references, 1);
    masked->arena = arena;
    masked->masking = masking;
    masked->nodes = masked->named_parts = (StrMap){0};
    masked->constants.len = 0;

    Masker masker = {whole, masked, masking, .arena = arena};
    find_receivers(&masker);
    keep_children(&masker, &masked->root);
    keep_fields(&masker);
    masking->hides_routing = routing_field.len && !mapping_field(masked, routing_field);
    masked->json = tree_print(masked, arena);
    return masked;
}

Mapping *mapping_mask_like(const Mapping *whole, const Mapping *masked)
{
    const Masking *masking = masked->masking;
    return masking ? mapping_mask(whole, &masking->mask, masking->routing_field)
                   : mapping_retain(whole);
}

bool mapping_is_masked(const Mapping *mapping)
{
    return mapping->masking != NULL;
}

bool mapping_shows_routing(const Mapping *mapping)
{
    return !mapping->masking || !mapping->masking->hides_routing;
}

/* `_ignored` would name hidden fields, and `_tsid` tell the series of hidden dimensions apart. */
bool mapping_hides_metadata(const Mapping *mapping, Str name)
{
    const Masking *masking = mapping->masking;
    return masking &&
           (str_equals(name, mapping->ignored.path) ||
            (masking->hides_routing && str_equals(name, meta_schemas[META_ROUTING].name)) ||
            (masking->hides_tsid && str_equals(name, meta_schemas[META_TSID].name)));
}

static _Thread_local size_t hidden_lookups;

/* A name that the patterns rule out counts even if it is unmapped, or this would tell which are. */
void masking_note_miss(const Mapping *masked, Str name, Arena *arena)
{
    const Masking *masking = masked->masking;
    if (!str_map_get(&masked->nodes, name))
        hidden_lookups += !mask_allows(&masking->mask, name, name) ||
                          str_map_get(&masking->whole->nodes, name) ||
                          mapping_resolve(masking->whole, name, arena);
}

size_t mapping_hidden_lookups(void)
{
    return hidden_lookups;
}
