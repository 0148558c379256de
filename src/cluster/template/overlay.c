#include "cluster/template/overlay.h"
#include "base/map.h"
#include "base/vec.h"
#include "json/compose.h"

/* What the members of an object are. */
typedef enum Level { LEVEL_PARAMETERS, LEVEL_FIELDS, LEVEL_WHOLE_VALUES, LEVEL_PLAIN } Level;

typedef struct Overlay {
    Arena *arena;
    /* The full names of the upper leaves, since `a.b` and `b` within `a` are one field. */
    StrMap upper_leaves;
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

static void list_leaves(Overlay *overlay, const Json *object, Str path)
{
    const Json *fields = json_get(object, "properties");
    if (!fields || fields->type != JSON_OBJECT)
        return;
    JSON_FOR_EACH(field, fields) {
        Str name = full_name(overlay, path, field->key);
        if (mapping_json_is_object(field))
            list_leaves(overlay, field, name);
        else
            str_map_put(overlay->arena, &overlay->upper_leaves, name, (void *)field);
    }
}

/* One with the name of a lower one takes its place, since their order matters. */
static void write_dynamic_templates(Overlay *overlay, const Json *lower, const Json *upper)
{
    StrMap named = {0};
    for (int layer = 0; layer < 2; layer++)
        JSON_FOR_EACH(entry, layer ? upper : lower)
            str_map_put(overlay->arena, &named,
                        entry->type == JSON_OBJECT && entry->len == 1 ? entry[1].key : entry->text,
                        (void *)entry);
    json_begin_array(&overlay->out);
    VEC_FOR_EACH(entry, &named)
        json_value(&overlay->out, entry->value);
    json_end_array(&overlay->out);
}

static void write_object(Overlay *overlay, const Json *lower, const Json *upper, Level level,
                         Str path);

/* `upper` may be NULL. */
static void write_member(Overlay *overlay, const Json *lower, const Json *upper, Level level,
                         Str path)
{
    bool merges = lower->type == JSON_OBJECT && (!upper || upper->type == JSON_OBJECT) &&
                  level != LEVEL_WHOLE_VALUES;
    Level inner = LEVEL_PLAIN;
    if (level == LEVEL_FIELDS) {
        path = full_name(overlay, path, lower->key);
        if (!upper && str_map_get(&overlay->upper_leaves, path))
            return;
        merges = mapping_json_is_object(lower) && (!upper || mapping_json_is_object(upper));
        inner = LEVEL_PARAMETERS;
    } else if (level == LEVEL_PARAMETERS) {
        inner = json_key_is(lower, "properties") ? LEVEL_FIELDS
                : json_key_is(lower, "runtime")  ? LEVEL_WHOLE_VALUES
                                                 : LEVEL_PLAIN;
    }
    json_key_str(&overlay->out, lower->key);
    if (merges)
        write_object(overlay, lower, upper, inner, path);
    else if (level == LEVEL_PARAMETERS && json_key_is(lower, "dynamic_templates") && upper &&
             lower->type == JSON_ARRAY && upper->type == JSON_ARRAY)
        write_dynamic_templates(overlay, lower, upper);
    else
        json_value(&overlay->out, upper ? upper : lower);
}

static void write_object(Overlay *overlay, const Json *lower, const Json *upper, Level level,
                         Str path)
{
    StrMap unwritten = {0};
    if (upper)
        JSON_FOR_EACH(member, upper)
            str_map_put(overlay->arena, &unwritten, member->key, (void *)member);
    json_begin_object(&overlay->out);
    JSON_FOR_EACH(member, lower) {
        const Json *above = str_map_get(&unwritten, member->key);
        write_member(overlay, member, above, level, path);
        if (above)
            str_map_put(overlay->arena, &unwritten, member->key, NULL);
    }
    VEC_FOR_EACH(entry, &unwritten) {
        if (!entry->value)
            continue;
        json_key_str(&overlay->out, entry->key);
        json_value(&overlay->out, entry->value);
    }
    json_end_object(&overlay->out);
}

const Json *mappings_overlay(const Json *lower, const Json *upper, Arena *arena, Error *err)
{
    Overlay overlay = {.arena = arena_create_child(arena)};
    list_leaves(&overlay, upper, STR_NONE);
    write_object(&overlay, lower, upper, LEVEL_PARAMETERS, STR_NONE);
    arena_free(overlay.arena);
    return json_from_writer(arena, &overlay.out, err);
}
