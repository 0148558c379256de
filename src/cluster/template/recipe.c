#include "cluster/template/recipe.h"
#include "cluster/index_settings.h"
#include "cluster/stream/lifecycle.h"
#include "cluster/template/overlay.h"
#include "json/compose.h"
#include "json/settings.h"

bool recipe_has_member(const Json *member)
{
    return json_key_is(member, "settings") || json_key_is(member, "mappings") ||
           json_key_is(member, "aliases");
}

bool recipe_read_member(IndexRecipe *recipe, const Json *member, Arena *arena, Error *err)
{
    if (json_key_is(member, "settings"))
        return index_settings_parse(member, arena, &recipe->settings, err);
    if (json_key_is(member, "aliases"))
        return aliases_read(member, arena, &recipe->aliases, err);
    recipe->mappings = member;
    return json_expect(member, JSON_OBJECT, err) &&
           (!json_get(member, "_doc") ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "The mapping definition cannot be nested under a type"));
}

static bool overlay_all_but_mappings(IndexRecipe *recipe, const IndexRecipe *upper, Arena *arena,
                                     Error *err)
{
    settings_apply(arena, &recipe->settings, &upper->settings);
    aliases_merge(arena, &recipe->aliases, &upper->aliases);
    if (upper->stream_options)
        recipe->stream_options =
            upper->stream_options->type == JSON_NULL ? NULL : upper->stream_options;
    return lifecycle_overlay(&recipe->lifecycle, upper->lifecycle, arena, err);
}

bool recipe_overlay_all(IndexRecipe *recipe, const IndexRecipe *uppers, size_t count, Arena *arena,
                        Error *err)
{
    MappingLayers layers = {0};
    if (recipe->mappings)
        vec_push(arena, &layers, recipe->mappings);
    for (size_t i = 0; i < count; i++) {
        if (!overlay_all_but_mappings(recipe, &uppers[i], arena, err))
            return false;
        if (uppers[i].mappings)
            vec_push(arena, &layers, uppers[i].mappings);
    }
    return layers.len == 0 || (recipe->mappings = mappings_overlay(layers, arena, err));
}

bool recipe_overlay(IndexRecipe *recipe, const IndexRecipe *upper, Arena *arena, Error *err)
{
    return recipe_overlay_all(recipe, upper, 1, arena, err);
}

void recipe_write(const IndexRecipe *recipe, bool flat_settings, bool complete, JsonWriter *out)
{
    if (complete || recipe->settings.len) {
        json_key(out, "settings");
        json_settings(out, &recipe->settings, flat_settings);
    }
    json_put_value(out, "mappings", recipe->mappings);
    if (complete && !recipe->mappings) {
        json_put_object(out, "mappings");
        json_end_object(out);
    }
    if (complete || recipe->aliases.len) {
        json_key(out, "aliases");
        aliases_write(&recipe->aliases, out);
    }
    json_put_value(out, "lifecycle", recipe->lifecycle);
    json_put_value(out, "data_stream_options", recipe->stream_options);
}
