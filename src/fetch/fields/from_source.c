#include "fetch/fields/from_source.h"
#include "mapping/nested.h"

/* One array of the output: a field's values, or the objects of a nested field. */
typedef struct Slot {
    Str name; /* From the enclosing nested object. */
    FieldFetch fetch;
    SourceFields *nested;
} Slot;

typedef VEC(Str) PatternList;

struct SourceFields {
    SourcePicker picker;
    Str prefix; /* The path of its nested field. Empty at the root. */
    VEC(Slot *) slots;
    StrMap by_path;
    PatternList *unmapped; /* Shared with the nested levels. */
};

SourceFields *source_fields_create(const Mapping *mapping, Arena *arena)
{
    SourceFields *fields = arena_new(arena, SourceFields);
    fields->picker = (SourcePicker){.arena = arena, .mapping = mapping};
    fields->unmapped = arena_new(arena, PatternList);
    return fields;
}

static Str relative_name(const SourceFields *fields, Str path)
{
    return fields->prefix.len ? str_skip(path, fields->prefix.len + 1) : path;
}

static Slot *add_slot(SourceFields *fields, Str path)
{
    Arena *arena = fields->picker.arena;
    Slot *slot = arena_new(arena, Slot);
    slot->name = relative_name(fields, path);
    str_map_put(arena, &fields->by_path, path, slot);
    vec_push(arena, &fields->slots, slot);
    return slot;
}

/* The outermost nested field that lies below this level and above `path`, or nothing. */
static Str nested_between(const SourceFields *fields, Str path)
{
    for (size_t end = fields->prefix.len + 1; end < path.len; end++)
        if (path.ptr[end] == '.' && mapping_nested(fields->picker.mapping, str_slice(path, 0, end)))
            return str_slice(path, 0, end);
    return STR_NONE;
}

static SourceFields *nested_level(SourceFields *fields, Str path)
{
    Slot *slot = str_map_get(&fields->by_path, path);
    if (!slot) {
        source_picker_add(&fields->picker, path, (uint32_t)fields->slots.len);
        slot = add_slot(fields, path);
        slot->nested = source_fields_create(fields->picker.mapping, fields->picker.arena);
        slot->nested->prefix = path;
        slot->nested->unmapped = fields->unmapped;
    }
    return slot->nested;
}

static SourceFields *level_of(SourceFields *fields, Str path)
{
    for (Str nested; (nested = nested_between(fields, path)).len;)
        fields = nested_level(fields, nested);
    return fields;
}

static void add_field(SourceFields *fields, Str name, FieldFetch fetch)
{
    Slot *slot = str_map_get(&fields->by_path, name);
    if (!slot) {
        source_picker_add_field(&fields->picker, fetch.field, (uint32_t)fields->slots.len);
        slot = add_slot(fields, name);
    }
    slot->fetch = fetch;
}

void source_fields_add(SourceFields *fields, Str name, FieldFetch fetch)
{
    add_field(level_of(fields, name), name, fetch);
}

void source_fields_add_unmapped(SourceFields *fields, Str pattern)
{
    Arena *arena = fields->picker.arena;
    vec_push(arena, fields->unmapped, pattern);
    if (fields->unmapped->len > 1)
        return;
    /* Any nested object may hold such values. */
    StrList paths = mapping_nested_paths(fields->picker.mapping, arena);
    VEC_FOR_EACH(path, &paths)
        nested_level(level_of(fields, *path), *path);
}

static size_t write_values(const Slot *slot, const Json *value, FieldsOutput *output,
                           IgnoredValues *ignored)
{
    size_t count = 0;
    if (value->type == JSON_ARRAY && !field_takes_whole(slot->fetch.field, value)) {
        JSON_FOR_EACH(element, value)
            count += write_values(slot, element, output, ignored);
        return count;
    }
    count = field_fetch_values(&slot->fetch, value, output->scratch, output->out);
    bool is_value = json_is_container(value) ? value->len > 0 : value->type != JSON_NULL;
    if (count == 0 && ignored && is_value)
        vec_push(output->scratch, ignored, (IgnoredValue){slot->name, value});
    return count;
}

static size_t write_objects(const SourceFields *nested, const Json *value, FieldsOutput *output)
{
    if (value->type == JSON_OBJECT) {
        FieldsOutput inner = fields_output_begin(output->out, NULL, output->scratch);
        source_fields_write(nested, value, &inner, NULL);
        return fields_output_end(&inner);
    }
    size_t count = 0;
    JSON_FOR_EACH(element, value)
        count += write_objects(nested, element, output);
    return count;
}

typedef VEC(const Json *) JsonList;

/* Whether some pattern matches `path` or, with `below`, might match a path under it. */
static bool is_wanted(const SourceFields *fields, Str path, bool below)
{
    VEC_FOR_EACH(pattern, fields->unmapped) {
        size_t literal = MIN(str_find(*pattern, '*'), pattern->len);
        if (below ? str_starts_with(path, str_slice(*pattern, 0, MIN(literal, path.len)))
                  : str_matches_glob(path, *pattern))
            return true;
    }
    return false;
}

static void find_unmapped(const SourceFields *fields, const Json *value, Str path, Arena *scratch,
                          StrMap *found)
{
    if (!json_is_container(value)) {
        if (value->type == JSON_NULL || !is_wanted(fields, path, false))
            return;
        StrMapEntry *entry = str_map_entry(scratch, found, path);
        if (!entry->value)
            entry->value = arena_new(scratch, JsonList);
        vec_push(scratch, (JsonList *)entry->value, value);
        return;
    }
    const Mapping *mapping = fields->picker.mapping;
    JSON_FOR_EACH(child, value) {
        Str own = child->key.ptr ? source_path_join(scratch, path, child->key) : path;
        if (!child->key.ptr || (is_wanted(fields, own, true) && !mapping_field(mapping, own) &&
                                !mapping_nested(mapping, own)))
            find_unmapped(fields, child, own, scratch, found);
    }
}

static void write_unmapped(const SourceFields *fields, const Json *object, FieldsOutput *output)
{
    StrMap found = {0};
    find_unmapped(fields, object, fields->prefix, output->scratch, &found);
    VEC_FOR_EACH(entry, &found) {
        const JsonList *values = entry->value;
        if (!fields_output_open(output, relative_name(fields, entry->key)))
            continue;
        VEC_FOR_EACH(value, values)
            json_value(output->out, *value);
        fields_output_close(output, values->len);
    }
}

void source_fields_write(const SourceFields *fields, const Json *object, FieldsOutput *output,
                         IgnoredValues *ignored)
{
    PickedList rest = source_pick(&fields->picker, object, fields->prefix, output->scratch), run;
    while (picked_next_run(&rest, &run)) {
        const Slot *slot = fields->slots.items[run.items[0].slot];
        if (!fields_output_open(output, slot->name))
            continue;
        size_t count = 0;
        VEC_FOR_EACH(picked, &run)
            count += slot->nested ? write_objects(slot->nested, picked->value, output)
                                  : write_values(slot, picked->value, output, ignored);
        fields_output_close(output, count);
    }
    if (fields->unmapped->len)
        write_unmapped(fields, object, output);
}

void ignored_values_write(const IgnoredValues *ignored, Arena *scratch, JsonWriter *out)
{
    FieldsOutput output = fields_output_begin(out, "ignored_field_values", scratch);
    for (size_t first = 0, end = 0; first < ignored->len; first = end) {
        Str name = ignored->items[first].name;
        fields_output_open(&output, name);
        for (; end < ignored->len && str_equals(ignored->items[end].name, name); end++)
            json_value(out, ignored->items[end].value);
        fields_output_close(&output, end - first);
    }
    fields_output_end(&output);
}

SourceFields *stored_fields_bind(const Mapping *mapping, StrList patterns, Str level, Arena *arena)
{
    if (patterns.len == 0)
        return NULL;
    SourceFields *fields = source_fields_create(mapping, arena);
    VEC_FOR_EACH(pattern, &patterns) {
        FieldList found = mapping_match_fields(mapping, *pattern, arena);
        VEC_FOR_EACH(each, &found) {
            const Field *field = *each;
            const NestedObject *above = mapping_nested_above(mapping, field->path);
            if (field->stored && field->schema.id >= FIRST_MAPPED_FIELD &&
                str_equals(above ? above->level.path : STR_NONE, level))
                add_field(fields, field->path,
                          (FieldFetch){.field = field, .format = field->format});
        }
    }
    return fields->slots.len ? fields : NULL;
}
