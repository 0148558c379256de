#include "node/admin/template_reach.h"
#include "cluster/stream/lifecycle.h"
#include "cluster/template/built_in.h"
#include "security/warrant.h"

static bool check_patterns(const Definition *template, Need need, Error *err)
{
    const Json *patterns = json_get(template->body, "index_patterns");
    JSON_FOR_EACH(pattern, patterns)
        if (!warrant_check_pattern(need, pattern->text, err))
            return false;
    return true;
}

static Str policy_of(const IndexRecipe *recipe)
{
    return setting_str(&setting_lifecycle_name, &recipe->settings);
}

static bool check_recipe(const Definition *template, const IndexRecipe *recipe, Error *err)
{
    const Json *patterns = json_get(template->body, "index_patterns");
    JSON_FOR_EACH(pattern, patterns)
        VEC_FOR_EACH(alias, &recipe->aliases)
            if (!warrant_check_future_alias(pattern->text, alias->name, err))
                return false;
    bool drops_data = json_get(recipe->lifecycle, "data_retention") ||
                      json_get(recipe->lifecycle, "downsampling");
    return (!drops_data || check_patterns(template, NEED_MANAGE_STREAM_LIFECYCLE, err)) &&
           (!policy_of(recipe).len || check_patterns(template, NEED_MANAGE_INDEX_ILM, err));
}

static bool read_recipe(const Catalog *catalog, DefinitionKind kind, const Definition *definition,
                        Arena *arena, IndexRecipe *recipe, Error *err)
{
    if (kind == DEFINITION_INDEX_TEMPLATE)
        return catalog_compose(catalog, definition, arena, recipe, err);
    Template template = {0};
    bool ok = template_read(kind, definition->name, definition->body, arena, &template, err);
    *recipe = template.recipe;
    return ok;
}

bool template_check_reach(const Catalog *catalog, DefinitionKind kind, const Definition *added,
                          Arena *arena, Error *err)
{
    IndexRecipe recipe;
    if (!warrant_now().caller)
        return true;
    if (!read_recipe(catalog, kind, added, arena, &recipe, err))
        return false;
    if (kind != DEFINITION_COMPONENT_TEMPLATE)
        return check_recipe(added, &recipe, err);
    TemplateList users = catalog_users(catalog, added->name, arena);
    VEC_FOR_EACH(user, &users)
        if (!check_recipe(*user, &recipe, err))
            return false;
    return true;
}

static bool check_naming(const Catalog *catalog, DefinitionKind kind, const Definitions *templates,
                         Str policy, Arena *scratch, Error *err)
{
    VEC_FOR_EACH(template, templates) {
        IndexRecipe recipe;
        arena_reset(scratch);
        if (!read_recipe(catalog, kind, *template, scratch, &recipe, err) ||
            (str_equals(policy_of(&recipe), policy) &&
             !check_patterns(*template, NEED_MANAGE_INDEX, err)))
            return false;
    }
    return true;
}

bool templates_check_policy_reach(const Catalog *catalog, Str policy, Arena *arena, Error *err)
{
    const DefinitionKind index = DEFINITION_INDEX_TEMPLATE, legacy = DEFINITION_LEGACY_TEMPLATE;
    Arena *scratch = arena_create_child(arena);
    return !warrant_now().caller ||
           (check_naming(catalog, index, catalog->kinds[index], policy, scratch, err) &&
            check_naming(catalog, index, built_in_templates(index), policy, scratch, err) &&
            check_naming(catalog, legacy, catalog->kinds[legacy], policy, scratch, err));
}
