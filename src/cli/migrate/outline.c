#include "cli/migrate/outline.h"
#include "base/map.h"
#include "cli/migrate/shape.h"

typedef struct Cutter {
    Outline outline;
    Arena *arena;
} Cutter;

static size_t open_piece(Cutter *cutter, const Json *token, Str label)
{
    Outline *outline = &cutter->outline;
    size_t number = outline->pieces.len;
    vec_push(cutter->arena, &outline->pieces, (Piece){.label = label, .end = number + 1});
    outline->piece_of[token - outline->root] = number;
    return number;
}

static size_t add_named(Cutter *cutter, const Json *token, const char *kind, Str name)
{
    return open_piece(cutter, token, arena_format(cutter->arena, "%s [%.*s]", kind, STR_ARG(name)));
}

/* Settings that make sense only together, such as those of one analyzer, share a name here. */
static Str setting_group(Str name, bool is_series)
{
    if (is_series && matches_any(name, "index.mode index.routing_path index.time_series.*"))
        return STR("index.mode");
    size_t parts = matches_any(name, "index.analysis.*")     ? 4
                   : matches_any(name, "index.similarity.*") ? 3
                   : matches_any(name, "index.sort.*")       ? 2
                                                             : SIZE_MAX;
    for (size_t at = 0; at < name.len; at++)
        if (name.ptr[at] == '.' && --parts == 0)
            return str_slice(name, 0, at);
    return name;
}

static void cut_settings(Cutter *cutter, const Json *settings)
{
    Outline *outline = &cutter->outline;
    bool is_series = str_is(text_at(settings, "index.mode"), "time_series");
    StrMap firsts = {0};
    JSON_FOR_EACH(setting, settings) {
        Str group = setting_group(setting->key, is_series);
        const Json *first = str_map_get(&firsts, group);
        if (first) {
            outline->piece_of[setting - outline->root] = outline->piece_of[first - outline->root];
            continue;
        }
        str_map_put(cutter->arena, &firsts, group, (void *)setting);
        add_named(cutter, setting, "setting", group);
    }
}

static void cut_fields(Cutter *cutter, const Json *fields, Str prefix)
{
    Arena *arena = cutter->arena;
    JSON_FOR_EACH(field, fields) {
        Str inner = arena_format(arena, "%.*s%.*s.", STR_ARG(prefix), STR_ARG(field->key));
        Str name = str_slice(inner, 0, inner.len - 1);
        size_t number = add_named(cutter, field, "field", name);
        JSON_FOR_EACH(member, field) {
            if (matches_any(member->key, "properties fields"))
                cut_fields(cutter, member, inner);
            else if (!json_key_is(member, "type"))
                open_piece(cutter, member,
                           arena_format(arena, "parameter [%.*s] of field [%.*s]",
                                        STR_ARG(member->key), STR_ARG(name)));
        }
        Piece *piece = &cutter->outline.pieces.items[number];
        piece->end = cutter->outline.pieces.len;
        piece->is_field = json_key_is(fields, "properties");
    }
}

/* Each element is an object whose one key names it. */
static void cut_list(Cutter *cutter, const Json *list, const char *kind)
{
    JSON_FOR_EACH(element, list)
        add_named(cutter, element, kind, element->len ? element[1].key : STR_NONE);
}

static void cut_mappings(Cutter *cutter, const Json *mappings)
{
    JSON_FOR_EACH(member, mappings) {
        if (json_key_is(member, "properties"))
            cut_fields(cutter, member, STR_NONE);
        else if (json_key_is(member, "dynamic_templates"))
            cut_list(cutter, member, "dynamic template");
        else
            add_named(cutter, member, "mapping option", member->key);
    }
}

static void cut_members(Cutter *cutter, const Json *object)
{
    JSON_FOR_EACH(member, object) {
        if (json_key_is(member, "settings"))
            cut_settings(cutter, member);
        else if (json_key_is(member, "mappings"))
            cut_mappings(cutter, member);
        else if (matches_any(member->key, "processors on_failure"))
            cut_list(cutter, member, "processor");
        else if (matches_any(member->key, "template data_stream"))
            cut_members(cutter, member);
        else if (json_key_is(member, "aliases"))
            JSON_FOR_EACH(alias, member)
                add_named(cutter, alias, "alias", alias->key);
        else if (!matches_any(member->key, "index_patterns priority order composed_of script "
                                           "policy ignore_missing_component_templates"))
            add_named(cutter, member, "option", member->key);
    }
}

Outline outline_of(const Json *definition, Arena *arena)
{
    Cutter cutter = {{.root = definition, .piece_of = arena_array(arena, size_t, definition->span)},
                     arena};
    open_piece(&cutter, definition, STR_NONE);
    cut_members(&cutter, definition);
    cutter.outline.pieces.items[0].end = cutter.outline.pieces.len;
    return cutter.outline;
}

static void write_value(const Outline *outline, const Json *value, JsonWriter *out)
{
    if (!json_is_container(value)) {
        json_value(out, value);
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    (is_object ? json_begin_object : json_begin_array)(out);
    JSON_FOR_EACH(child, value) {
        size_t number = outline->piece_of[child - outline->root];
        PieceState state = number ? outline->pieces.items[number].state : PIECE_IN;
        if (state != PIECE_OUT && is_object)
            json_key_str(out, child->key);
        if (state == PIECE_IN)
            write_value(outline, child, out);
        else if (state == PIECE_UNINDEXED)
            json_raw(out, STR("{\"type\":\"object\",\"enabled\":false}"));
    }
    (is_object ? json_end_object : json_end_array)(out);
}

void outline_write(const Outline *outline, JsonWriter *out)
{
    write_value(outline, outline->root, out);
}
