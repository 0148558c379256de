#include "mapping/document/dynamic.h"
#include "mapping/values/numeral.h"

typedef struct Choice {
    const FieldType *type; /* NULL for an object. */
    const DateFormat *format;
} Choice;

typedef struct Discovery {
    NewFields *found;
    const Mapping *mapping;
    Arena *arena;
    Error *err;
} Discovery;

static Choice choose_for_string(const Mapping *mapping, Str text)
{
    Numeral numeral;
    int64_t integer;
    Instant instant;
    /* A number is never taken for a date, although many would parse as one. */
    if (numeral_parse(str_trim(text), &numeral)) {
        if (mapping->numeric_detection.on)
            return (Choice){str_to_int64(text, &integer) ? &long_field_type : &float_field_type,
                            NULL};
    } else if (mapping->date_detection.on) {
        VEC_FOR_EACH(format, &mapping->detected_formats) {
            if (date_try_parse(&(DateReading){.format = *format}, text, &instant))
                return (Choice){&date_field_type, *format};
        }
    }
    return (Choice){&text_field_type, NULL};
}

static Choice choose(const Mapping *mapping, const Json *value)
{
    switch (value->type) {
    case JSON_BOOL:
        return (Choice){&boolean_field_type, NULL};
    case JSON_INT:
        return (Choice){&long_field_type, NULL};
    case JSON_REAL:
        return (Choice){&float_field_type, NULL};
    case JSON_STRING:
        return choose_for_string(mapping, value->text);
    default:
        return (Choice){NULL, NULL};
    }
}

/* The first value decides, except that a fraction later in the document is not cut off. */
static bool record(const Discovery *discovery, const Json *value)
{
    NewFields *found = discovery->found;
    Choice *earlier = str_map_get(&found->by_path, buf_str(&found->path));
    if (earlier) {
        if (earlier->type == &long_field_type && value->type == JSON_REAL)
            earlier->type = &float_field_type;
        return true;
    }
    if (discovery->mapping->nodes.len + found->by_path.len >= found->limit)
        return tree_refuse_field_count(discovery->mapping, discovery->err);
    Choice choice = choose(discovery->mapping, value);
    str_map_put(discovery->arena, &found->by_path,
                arena_copy_str(discovery->arena, buf_str(&found->path)),
                arena_copy(discovery->arena, &choice, sizeof choice));
    return true;
}

static bool discover_member(const Discovery *discovery, Str name, const Json *value);

static bool discover_value(const Discovery *discovery, const Json *value)
{
    if (value->type != JSON_NULL && value->type != JSON_ARRAY && !record(discovery, value))
        return false;
    JSON_FOR_EACH(child, value) {
        if (value->type == JSON_ARRAY ? !discover_value(discovery, child)
                                      : !discover_member(discovery, child->key, child))
            return false;
    }
    return true;
}

static bool discover_member(const Discovery *discovery, Str name, const Json *value)
{
    if (!field_name_check(&name, discovery->err))
        return false;
    Buf *path = &discovery->found->path;
    size_t parent_len = path->len;
    if (parent_len + name.len > FIELD_PATH_MAX)
        return field_name_refuse_length(name, discovery->err);
    if (parent_len)
        buf_append_char(path, '.');
    buf_append_str(path, name);
    bool ok = discover_value(discovery, value);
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
    return discover_member(&(Discovery){found, mapping, arena, err}, name, value);
}

Str new_fields_update(const NewFields *found, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "properties");
    VEC_FOR_EACH(entry, &found->by_path) {
        const Choice *choice = entry->value;
        json_key_str(&out, entry->key);
        json_begin_object(&out);
        json_put_text(&out, "type", choice->type ? choice->type->name : "object");
        if (choice->format)
            json_put_string(&out, "format", date_format_pattern(choice->format));
        if (choice->type == &text_field_type) {
            json_key(&out, "fields");
            json_raw(&out, STR("{\"keyword\":{\"type\":\"keyword\",\"ignore_above\":256}}"));
        }
        json_end_object(&out);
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
