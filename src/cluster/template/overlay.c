#include "cluster/template/overlay.h"
#include "base/map.h"
#include "json/compose.h"

/* What the members of an object are. */
typedef enum Level { LEVEL_PARAMETERS, LEVEL_FIELDS, LEVEL_WHOLE_VALUES, LEVEL_PLAIN } Level;

typedef struct Layered {
    const Json *value;
    size_t layer;
} Layered;

/* What the layers have in one place, the lowest first. */
typedef VEC(Layered) Stack;

typedef struct Overlay {
    Arena *arena;
    /* The highest Layered of each leaf by its full name, since `a.b` and `b` within `a` are one
     * field. */
    StrMap leaves;
    JsonWriter out;
} Overlay;

/* Whether a member of `properties` holds other fields, not values. */
static bool mapping_json_is_object(const Json *field)
{
    const Json *type = json_get(field, "type");
    return field->type == JSON_OBJECT &&
           (!type || str_is(type->text, "object") || str_is(type->text, "nested"));
}

static Str full_name(Overlay *overlay, Str parent, Str name)
{
    return parent.len ? arena_format(overlay->arena, "%.*s.%.*s", STR_ARG(parent), STR_ARG(name))
                      : name;
}

static void list_leaves(Overlay *overlay, Layered object, Str path)
{
    const Json *fields = json_get(object.value, "properties");
    if (!fields || fields->type != JSON_OBJECT)
        return;
    JSON_FOR_EACH(field, fields) {
        Str name = full_name(overlay, path, field->key);
        Layered own = {field, object.layer};
        if (mapping_json_is_object(field))
            list_leaves(overlay, own, name);
        else
            str_map_put(overlay->arena, &overlay->leaves, name,
                        arena_copy(overlay->arena, &own, sizeof own));
    }
}

/* One with the name of a lower one takes its place, since their order matters. */
static void write_dynamic_templates(Overlay *overlay, Stack lists)
{
    StrMap named = {0};
    VEC_FOR_EACH(list, &lists)
        JSON_FOR_EACH(entry, list->value)
            str_map_put(overlay->arena, &named,
                        entry->type == JSON_OBJECT && entry->len == 1 ? entry[1].key : entry->text,
                        (void *)entry);
    json_begin_array(&overlay->out);
    VEC_FOR_EACH(entry, &named)
        json_value(&overlay->out, entry->value);
    json_end_array(&overlay->out);
}

static bool merges(const Json *value, Level level)
{
    if (level == LEVEL_PARAMETERS && json_key_is(value, "dynamic_templates"))
        return value->type == JSON_ARRAY;
    return level == LEVEL_FIELDS ? mapping_json_is_object(value)
                                 : value->type == JSON_OBJECT && level != LEVEL_WHOLE_VALUES;
}

static void write_object(Overlay *overlay, Stack objects, Level level, Str path);

/* A value that cannot merge hides all below it, and is hidden by any above it. */
static void write_member(Overlay *overlay, Stack stack, Level level, Str path)
{
    const Json *top = stack.items[stack.len - 1].value;
    const Layered *leaf = NULL;
    Level inner = LEVEL_PLAIN;
    if (level == LEVEL_FIELDS) {
        path = full_name(overlay, path, top->key);
        leaf = str_map_get(&overlay->leaves, path);
        inner = LEVEL_PARAMETERS;
    } else if (level == LEVEL_PARAMETERS) {
        inner = json_key_is(top, "properties") ? LEVEL_FIELDS
                : json_key_is(top, "runtime")  ? LEVEL_WHOLE_VALUES
                                               : LEVEL_PLAIN;
    }
    size_t first = stack.len, lowest = leaf ? leaf->layer : 0;
    if (stack.items[stack.len - 1].layer < lowest)
        return;
    while (first > 0 && stack.items[first - 1].layer >= lowest &&
           merges(stack.items[first - 1].value, level))
        first--;
    Stack merging = {stack.items + first, stack.len - first, 0};
    json_key_str(&overlay->out, top->key);
    if (merging.len && top->type == JSON_OBJECT)
        write_object(overlay, merging, inner, path);
    else if (merging.len > 1)
        write_dynamic_templates(overlay, merging);
    else
        json_value(&overlay->out, top);
}

static void write_object(Overlay *overlay, Stack objects, Level level, Str path)
{
    StrMap members = {0}; /* Of Stack. */
    VEC_FOR_EACH(object, &objects) {
        JSON_FOR_EACH(member, object->value) {
            StrMapEntry *entry = str_map_entry(overlay->arena, &members, member->key);
            Stack *stack = entry->value =
                entry->value ? entry->value : arena_new(overlay->arena, Stack);
            vec_push(overlay->arena, stack, (Layered){member, object->layer});
        }
    }
    json_begin_object(&overlay->out);
    VEC_FOR_EACH(entry, &members)
        write_member(overlay, *(const Stack *)entry->value, level, path);
    json_end_object(&overlay->out);
}

const Json *mappings_overlay(MappingLayers layers, Arena *arena, Error *err)
{
    if (layers.len == 1)
        return layers.items[0];
    Overlay overlay = {.arena = arena_create_child(arena)};
    Stack roots = {0};
    for (size_t i = 0; i < layers.len; i++) {
        vec_push(overlay.arena, &roots, (Layered){layers.items[i], i});
        list_leaves(&overlay, roots.items[i], STR_NONE);
    }
    write_object(&overlay, roots, LEVEL_PARAMETERS, STR_NONE);
    arena_free(overlay.arena);
    return json_from_writer(arena, &overlay.out, err);
}
