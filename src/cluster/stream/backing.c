#include "cluster/stream/backing.h"
#include "cluster/index_settings.h"
#include "codec/date/calendar.h"
#include "json/settings.h"
#include <inttypes.h>

const Definition *stream_template(const Catalog *catalog, Str name)
{
    const Definition *template = catalog_match(catalog, name, false);
    return template && json_get(template->body, "data_stream") ? template : NULL;
}

bool stream_recipe(const Catalog *catalog, const DataStream *stream, Arena *arena,
                   IndexRecipe *recipe, Error *err)
{
    if (!stream_template(catalog, stream->name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "no matching index template with [data_stream] found for data stream "
                         "[%.*s]",
                         STR_ARG(stream->name));
    IndexRecipe own = {.mappings = stream->mappings};
    Settings settings = {0};
    if ((stream->settings && !json_read_settings(stream->settings, arena, &settings, err)) ||
        !catalog_recipe(catalog, stream->name, &own, arena, recipe, err))
        return false;
    settings_apply(arena, &recipe->settings, &settings);
    return true;
}

const Json *backing_mappings(Arena *arena, Error *err)
{
    return json_parse(arena, STR("{\"_data_stream_timestamp\":{\"enabled\":true}}"), err);
}

typedef VEC(Str) Paths;

static bool is_dimension(const Json *field)
{
    const Json *flag = json_get(field, "time_series_dimension");
    return flag && str_is(flag->text, "true");
}

static void list_dimensions(const Json *object, Str prefix, Arena *arena, Paths *paths)
{
    const Json *fields = json_get(object, "properties");
    if (!fields)
        return;
    JSON_FOR_EACH(field, fields) {
        Str inner = arena_format(arena, "%.*s%.*s.", STR_ARG(prefix), STR_ARG(field->key));
        const Json *type = json_get(field, "type");
        const Json *keys = json_get(field, "time_series_dimensions");
        if (is_dimension(field))
            vec_push(arena, paths,
                     type && str_is(type->text, "passthrough")
                         ? arena_format(arena, "%s*", inner.ptr)
                         : str_slice(inner, 0, inner.len - 1));
        else
            list_dimensions(field, inner, arena, paths);
        if (keys)
            JSON_FOR_EACH(key, keys)
                vec_push(arena, paths,
                         arena_format(arena, "%s%.*s", inner.ptr, STR_ARG(key->text)));
    }
}

static void list_dynamic_dimensions(const Json *mappings, Arena *arena, Paths *paths)
{
    const Json *templates = json_get(mappings, "dynamic_templates");
    if (!templates)
        return;
    JSON_FOR_EACH(entry, templates) {
        const Json *template = entry->len ? entry + 1 : NULL;
        const Json *match = json_get(template, "path_match");
        if (is_dimension(json_get(template, "mapping")))
            vec_push(arena, paths, match && match->type == JSON_STRING ? match->text : STR("*"));
    }
}

/* Without a routing path of its own, all of a point's dimensions route it. */
static void derive_dimensions(IndexRecipe *recipe, Arena *arena)
{
    Paths paths = {0};
    list_dimensions(recipe->mappings, STR(""), arena, &paths);
    list_dynamic_dimensions(recipe->mappings, arena, &paths);
    if (paths.len)
        settings_put_entry(arena, &recipe->settings,
                           &(SettingEntry){.name = str_from(setting_index_dimensions.name),
                                           .list = {paths.items, paths.len}});
}

bool backing_complete(IndexRecipe *recipe, int64_t now_millis, Arena *arena, Error *err)
{
    IndexRecipe required = {.mappings = backing_mappings(arena, err)};
    if (!required.mappings || !recipe_overlay(recipe, &required, arena, err))
        return false;
    if (!settings_are_time_series(&recipe->settings))
        return true;
    Settings *settings = &recipe->settings;
    if (!settings_find(settings, str_from(setting_routing_path.name)))
        derive_dimensions(recipe, arena);
    if (!settings_find(settings, str_from(setting_start_time.name)))
        settings_put(
            arena, settings, str_from(setting_start_time.name),
            stream_time_text(now_millis - setting_int(&setting_look_back_time, settings), arena));
    if (!settings_find(settings, str_from(setting_end_time.name)))
        backing_set_end(settings, now_millis + setting_int(&setting_look_ahead_time, settings),
                        arena);
    return true;
}

void backing_set_end(Settings *settings, int64_t end_millis, Arena *arena)
{
    settings_put(arena, settings, str_from(setting_end_time.name),
                 stream_time_text(end_millis, arena));
}

void backing_set_span(Settings *settings, TimeSpan span, Arena *arena)
{
    settings_put(arena, settings, str_from(setting_start_time.name),
                 stream_time_text(span.start, arena));
    backing_set_end(settings, span.end, arena);
}

Str backing_name(Str stream, int64_t millis, int64_t generation, Arena *arena)
{
    CivilDate date = calendar_date(floor_divide(millis, MILLIS_PER_DAY));
    return arena_format(arena, ".ds-%.*s-%04" PRId64 ".%02d.%02d-%06" PRId64, STR_ARG(stream),
                        date.year, date.month, date.day, generation);
}
