#include "mapping/document/dynamic.h"
#include "mapping/definition/leaf.h"
#include "mapping/values/numeral.h"

typedef struct Choice {
    NewField field;
    const DynamicTemplate *template; /* NULL for the kind's own definition. */
    /* In place of both: a mapped field that learns its value. */
    const Field *constant;
    Str value;
    bool as_keyword; /* A string is a dimension, which text cannot be. */
} Choice;

/* For a field past the limit, which stays unmapped. */
static const Choice no_room;

static bool looks_inside(const Choice *choice)
{
    return choice && !choice->template && choice != &no_room;
}

typedef struct Discovery {
    NewFields *found;
    const Mapping *mapping;
    Arena *arena;
    bool flat; /* The parent has no subobjects. */
    bool of_dimensions;
    Error *err;
} Discovery;

static DetectedKind detect_in_string(const Mapping *mapping, Str text, const DateFormat **date)
{
    Numeral numeral;
    int64_t integer;
    Instant instant;
    /* A number is never taken for a date, although many would parse as one. */
    if (numeral_parse(str_trim(text), &numeral)) {
        if (mapping->numeric_detection.on)
            return str_to_int64(text, &integer) ? DETECTED_LONG : DETECTED_DOUBLE;
    } else if (mapping->date_detection.on) {
        VEC_FOR_EACH(format, &mapping->detected_formats) {
            if (date_try_parse(&(DateReading){.format = *format}, text, &instant)) {
                *date = *format;
                return DETECTED_DATE;
            }
        }
    }
    return DETECTED_STRING;
}

static DetectedKind detect(const Mapping *mapping, const Json *value, const DateFormat **date)
{
    switch (value->type) {
    case JSON_BOOL:
        return DETECTED_BOOLEAN;
    case JSON_INT:
        return DETECTED_LONG;
    case JSON_REAL:
        return DETECTED_DOUBLE;
    case JSON_STRING:
        return detect_in_string(mapping, value->text, date);
    default:
        return DETECTED_OBJECT;
    }
}

/* The first value decides, except that a fraction later in the document is not cut off. The
 * field's name is the last `name_len` bytes of the path. NULL on failure. */
static const Choice *record(const Discovery *discovery, size_t name_len, const Json *value)
{
    NewFields *found = discovery->found;
    const Mapping *mapping = discovery->mapping;
    Choice *choice = str_map_get(&found->by_path, buf_str(&found->path));
    if (choice && !(choice->field.kind == DETECTED_LONG && value->type == JSON_REAL))
        return choice;
    if (!choice) {
        if (mapping->nodes.len + found->by_path.len >= found->limit) {
            if (mapping->ignores_excess)
                return &no_room;
            tree_refuse_field_count(mapping, discovery->err);
            return NULL;
        }
        Str path = arena_copy_str(discovery->arena, buf_str(&found->path));
        choice = arena_new(discovery->arena, Choice);
        choice->field = (NewField){.name = str_skip(path, path.len - name_len), .path = path};
        str_map_put(discovery->arena, &found->by_path, path, choice);
    }
    choice->field.kind = detect(mapping, value, &choice->field.format);
    choice->as_keyword = discovery->of_dimensions && choice->field.kind == DETECTED_STRING;
    const Json *wanted = json_get_str(found->wanted, choice->field.path);
    return templates_find(&mapping->templates, &choice->field, wanted ? wanted->text : STR_NONE,
                          discovery->arena, &choice->template, discovery->err)
               ? choice
               : NULL;
}

static bool discover_member(const Discovery *discovery, Str name, const Json *value);

static bool discover_value(const Discovery *discovery, size_t name_len, const Json *value)
{
    if (value->type != JSON_NULL && value->type != JSON_ARRAY) {
        const Choice *choice = record(discovery, name_len, value);
        if (!looks_inside(choice))
            return choice;
    }
    JSON_FOR_EACH(child, value) {
        if (value->type == JSON_ARRAY ? !discover_value(discovery, name_len, child)
                                      : !discover_member(discovery, child->key, child))
            return false;
    }
    return true;
}

static bool discover_member(const Discovery *discovery, Str name, const Json *value)
{
    static const Json object = {.type = JSON_OBJECT, .span = 1};
    if (!field_name_check(&name, discovery->err))
        return false;
    Buf *path = &discovery->found->path;
    size_t parent_len = path->len;
    if (parent_len + name.len > FIELD_PATH_MAX)
        return field_name_refuse_length(name, discovery->err);
    /* Each part before a dot is an object, which a template may define. */
    bool by_parts =
        !discovery->flat && (discovery->mapping->templates.len || discovery->found->wanted);
    bool ok = true;
    for (bool more = true; more;) {
        size_t len = by_parts ? MIN(str_find(name, '.'), name.len) : name.len;
        if (path->len)
            buf_append_char(path, '.');
        buf_append(path, name.ptr, len);
        if (len == name.len) {
            ok = discover_value(discovery, len, value);
            break;
        }
        const Choice *choice = record(discovery, len, &object);
        ok = choice;
        more = looks_inside(choice);
        name = str_skip(name, len + 1);
    }
    path->len = parent_len;
    return ok;
}

bool new_fields_add(NewFields *found, const Mapping *mapping, Arena *arena,
                    const MappingNode *parent, Str name, const Json *value, Error *err)
{
    if (!found->limit)
        found->limit = (size_t)setting_int(&setting_total_fields_limit, &mapping->settings);
    found->path.len = 0;
    if (parent->depth)
        buf_append_str(&found->path, parent->path);
    bool of_dimensions = parent->passthrough && parent->passthrough->has_dimensions;
    return discover_member(&(Discovery){found, mapping, arena, parent->flat, of_dimensions, err},
                           name, value);
}

void new_fields_learn(NewFields *found, Arena *arena, const Field *constant, Str value)
{
    StrMapEntry *entry = str_map_entry(arena, &found->by_path, constant->path);
    if (!entry->value)
        entry->value =
            arena_copy(arena, &(Choice){.constant = constant, .value = value}, sizeof(Choice));
}

static void write_definition(const Choice *choice, JsonWriter *out)
{
    const NewField *field = &choice->field;
    if (choice->template) {
        template_write_definition(choice->template, field, out);
        return;
    }
    json_begin_object(out);
    if (choice->constant) {
        leaf_print(choice->constant, out);
        json_put_string(out, "value", choice->value);
    } else {
        json_put_text(out, "type",
                      choice->as_keyword ? "keyword" : detected_type_name(field->kind));
    }
    if (field->format)
        json_put_string(out, "format", date_format_pattern(field->format));
    if (field->kind == DETECTED_STRING && !choice->as_keyword) {
        json_key(out, "fields");
        json_raw(out, STR("{\"keyword\":{\"type\":\"keyword\",\"ignore_above\":256}}"));
    }
    json_end_object(out);
}

Str new_fields_update(const NewFields *found, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "properties");
    VEC_FOR_EACH(entry, &found->by_path) {
        json_key_str(&out, entry->key);
        write_definition(entry->value, &out);
    }
    json_end_object(&out);
    json_end_object(&out);
    Str update = {memcpy(arena_alloc(arena, out.buf.len + JSON_PADDING), out.buf.data, out.buf.len),
                  out.buf.len};
    buf_free(&out.buf);
    return update;
}

void new_fields_free(NewFields *found)
{
    if (found->path.data)
        buf_free(&found->path);
}
