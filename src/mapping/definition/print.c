/* A mapping as JSON: properties in order of name, and nothing that is a default. */
#include "mapping/definition/leaf.h"
#include "mapping/definition/tree.h"

static void print_object_options(const MappingNode *object, JsonWriter *out)
{
    const NestedObject *nested = object->nested;
    if (object->passthrough) {
        json_put_text(out, "type", "passthrough");
        json_put_int(out, "priority", object->passthrough->priority);
        if (object->passthrough->has_dimensions)
            json_put_bool(out, param_dimension.name, true);
    } else if (nested || (object->depth && object->children.len == 0))
        json_put_text(out, "type", nested ? "nested" : "object");
    if (nested && nested->include_in_parent)
        json_put_bool(out, "include_in_parent", true);
    if (nested && nested->include_in_root)
        json_put_bool(out, "include_in_root", true);
    if (object->dynamic)
        json_put_text(out, "dynamic", dynamic_names[object->dynamic]);
    if (object->flat && !object->passthrough)
        json_put_bool(out, "subobjects", false);
    if (object->disabled)
        json_put_bool(out, "enabled", false);
}

static void print_children(const MappingNode *parent, JsonWriter *out)
{
    if (parent->children.len == 0)
        return;
    json_put_object(out, parent->field ? "fields" : "properties");
    VEC_FOR_EACH(child, &parent->children) {
        json_key_str(out, (*child)->name);
        json_begin_object(out);
        if ((*child)->field)
            leaf_print((*child)->field, out);
        else
            print_object_options(*child, out);
        print_children(*child, out);
        json_end_object(out);
    }
    json_end_object(out);
}

static void print_root_options(const Mapping *mapping, JsonWriter *out)
{
    if (mapping->series.needs_timestamp) {
        json_put_object(out, "_data_stream_timestamp");
        json_put_bool(out, "enabled", true);
        json_end_object(out);
    }
    if (mapping->meta_json.len) {
        json_key(out, "_meta");
        json_raw(out, mapping->meta_json);
    }
    if (mapping->routing_required) {
        json_put_object(out, "_routing");
        json_put_bool(out, "required", true);
        json_end_object(out);
    }
    tree_print_source_options(mapping, out);
    if (mapping->date_formats.items) {
        json_put_array(out, "dynamic_date_formats");
        VEC_FOR_EACH(format, &mapping->date_formats)
            json_string(out, date_format_pattern(*format));
        json_end_array(out);
    }
    if (mapping->templates.json.len) {
        json_key(out, "dynamic_templates");
        json_raw(out, mapping->templates.json);
    }
    if (mapping->date_detection.given)
        json_put_bool(out, "date_detection", mapping->date_detection.on);
    if (mapping->numeric_detection.given)
        json_put_bool(out, "numeric_detection", mapping->numeric_detection.on);
}

Str tree_print(const Mapping *mapping, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    print_object_options(&mapping->root, &out);
    print_root_options(mapping, &out);
    print_children(&mapping->root, &out);
    json_end_object(&out);
    Str json = arena_copy_str(arena, buf_str(&out.buf));
    buf_free(&out.buf);
    return json;
}
