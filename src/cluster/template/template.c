#include "cluster/template/template.h"
#include "cluster/stream/lifecycle.h"
#include "json/compose.h"

enum { MAX_LIST_ITEMS = 1000 };

const char *template_kind_name(DefinitionKind kind)
{
    return kind == DEFINITION_COMPONENT_TEMPLATE ? "component_template" : "index_template";
}

static bool refuse_member(const Template *template, const Json *member, Error *err)
{
    const char *kind = template_kind_name(template->kind);
    /* A reply with `human` has these, and may be sent back. */
    if (json_key_is(member, "created_date") || json_key_is(member, "modified_date"))
        return error_set(err, ERR_CONTENT_PARSE,
                         "[%s] unknown field [%.*s] did you mean [%.*s_millis]?", kind,
                         STR_ARG(member->key), STR_ARG(member->key));
    return error_set(err, ERR_CONTENT_PARSE, "[%s] unknown field [%.*s]", kind,
                     STR_ARG(member->key));
}

static bool read_list(const Json *member, Arena *arena, StrList *list, Error *err)
{
    return json_read_strings(member, arena, list, err) &&
           (list->len <= MAX_LIST_ITEMS ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] has more than [%d] items",
                      STR_ARG(member->key), MAX_LIST_ITEMS));
}

static bool read_recipe_member(Template *template, const Json *member, Arena *arena, Error *err)
{
    IndexRecipe *recipe = &template->recipe;
    bool reset = member->type == JSON_NULL;
    if (json_key_is(member, "lifecycle"))
        return (recipe->lifecycle = reset ? member : lifecycle_accept(member, arena, err)) != NULL;
    if (json_key_is(member, "data_stream_options")) {
        recipe->stream_options = member;
        return reset || stream_options_check(member, err);
    }
    return recipe_has_member(member) ? recipe_read_member(recipe, member, arena, err)
                                     : refuse_member(template, member, err);
}

static bool read_stream(Template *template, const Json *object, Error *err)
{
    if (!(template->makes_streams = json_expect(object, JSON_OBJECT, err)))
        return false;
    JSON_FOR_EACH(member, object) {
        bool *flag = json_key_is(member, "hidden") ? &template->hides_streams
                     : json_key_is(member, "allow_custom_routing")
                         ? &template->allows_custom_routing
                         : NULL;
        if (!(flag ? json_read_bool(member, flag, err) : refuse_member(template, member, err)))
            return false;
    }
    return true;
}

static bool read_recipe(Template *template, const Json *object, Arena *arena, Error *err)
{
    if (!(template->has_recipe = json_expect(object, JSON_OBJECT, err)))
        return false;
    JSON_FOR_EACH(member, object)
        if (!read_recipe_member(template, member, arena, err))
            return false;
    return true;
}

static bool read_legacy_member(Template *template, const Json *member, Arena *arena, Error *err)
{
    if (json_key_is(member, "index_patterns"))
        return read_list(member, arena, &template->patterns, err);
    if (json_key_is(member, "order"))
        return json_read_int64(member, &template->priority, err);
    if (recipe_has_member(member))
        return recipe_read_member(&template->recipe, member, arena, err);
    return error_set(err, ERR_PARSE, "unknown key [%.*s] in the template", STR_ARG(member->key));
}

static bool read_index_member(Template *template, const Json *member, Arena *arena, Error *err)
{
    if (json_key_is(member, "index_patterns"))
        return read_list(member, arena, &template->patterns, err);
    if (json_key_is(member, "priority"))
        return template->has_priority = json_read_int64(member, &template->priority, err);
    if (json_key_is(member, "composed_of"))
        return read_list(member, arena, &template->components, err);
    if (json_key_is(member, "ignore_missing_component_templates"))
        return read_list(member, arena, &template->optional_components, err);
    if (json_key_is(member, "data_stream"))
        return read_stream(template, member, err);
    if (json_key_is(member, "allow_auto_create"))
        return tristate_read(member, &template->allow_auto_create, err);
    return refuse_member(template, member, err);
}

static bool read_member(Template *template, const Json *member, Arena *arena, Error *err)
{
    int64_t number;
    if (json_key_is(member, "version"))
        return json_read_int64(template->version = member, &number, err);
    if (template->kind == DEFINITION_LEGACY_TEMPLATE)
        return read_legacy_member(template, member, arena, err);
    if (json_key_is(member, "template"))
        return read_recipe(template, member, arena, err);
    if (json_key_is(member, "_meta"))
        return json_expect(template->meta = member, JSON_OBJECT, err);
    if (json_key_is(member, "deprecated"))
        return tristate_read(member, &template->deprecated, err);
    if (json_key_is(member, "created_date_millis"))
        return template->has_created = json_read_int64(member, &template->created_millis, err);
    if (json_key_is(member, "modified_date_millis"))
        return template->has_modified = json_read_int64(member, &template->modified_millis, err);
    return template->kind == DEFINITION_INDEX_TEMPLATE
               ? read_index_member(template, member, arena, err)
               : refuse_member(template, member, err);
}

bool template_read(DefinitionKind kind, Str name, const Json *body, Arena *arena,
                   Template *template, Error *err)
{
    *template = (Template){.kind = kind, .name = name};
    JSON_FOR_EACH(member, body)
        if (member->type != JSON_NULL && !read_member(template, member, arena, err))
            return false;
    if (kind == DEFINITION_COMPONENT_TEMPLATE)
        return template->has_recipe || error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [template]");
    if (template->patterns.len == 0)
        return error_invalid_request(err, "index patterns are missing");
    return kind == DEFINITION_LEGACY_TEMPLATE || template->priority >= 0 ||
           error_invalid_request(err, "index template priority must be >= 0");
}

static void write_index_members(const Template *template, JsonWriter *out)
{
    json_put_strings(out, "composed_of", template->components);
    if (template->has_priority)
        json_put_int(out, "priority", template->priority);
    if (template->makes_streams) {
        json_put_object(out, "data_stream");
        json_put_bool(out, "hidden", template->hides_streams);
        json_put_bool(out, "allow_custom_routing", template->allows_custom_routing);
        json_end_object(out);
    }
    tristate_write(out, "allow_auto_create", template->allow_auto_create);
    if (template->optional_components.len)
        json_put_strings(out, "ignore_missing_component_templates", template->optional_components);
}

void template_write(const Template *template, bool flat_settings, JsonWriter *out)
{
    if (template->patterns.len)
        json_put_strings(out, "index_patterns", template->patterns);
    if (template->kind == DEFINITION_LEGACY_TEMPLATE) {
        json_put_int(out, "order", template->priority);
        recipe_write(&template->recipe, flat_settings, true, out);
    } else if (template->has_recipe) {
        json_put_object(out, "template");
        recipe_write(&template->recipe, flat_settings, false, out);
        json_end_object(out);
    }
    if (template->kind == DEFINITION_INDEX_TEMPLATE)
        write_index_members(template, out);
    json_put_value(out, "version", template->version);
    json_put_value(out, "_meta", template->meta);
    tristate_write(out, "deprecated", template->deprecated);
    if (template->has_created)
        json_put_int(out, "created_date_millis", template->created_millis);
    if (template->has_modified)
        json_put_int(out, "modified_date_millis", template->modified_millis);
}
