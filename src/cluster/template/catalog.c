#include "cluster/template/catalog.h"
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/stream/backing.h"
#include "cluster/template/built_in.h"
#include <inttypes.h>
#include <stdlib.h>

Catalog catalog_of(const ClusterState *state)
{
    Catalog catalog;
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        catalog.kinds[kind] = state->definitions[kind];
    return catalog;
}

/* Stored templates have the form that template_write gives, so these need not read them whole. */
static const Json *list_in(const Definition *definition, const char *key)
{
    static const Json empty = {.type = JSON_ARRAY, .span = 1};
    const Json *list = json_get(definition->body, key);
    return list ? list : &empty;
}

static bool list_has(const Definition *definition, const char *key, Str wanted)
{
    const Json *list = list_in(definition, key);
    JSON_FOR_EACH(item, list)
        if (str_equals(item->text, wanted))
            return true;
    return false;
}

static int64_t number_in(const Definition *definition, const char *key)
{
    const Json *number = json_get(definition->body, key);
    return number ? number->integer : 0;
}

static bool matches(const Definition *definition, Str index, bool hidden)
{
    const Json *patterns = list_in(definition, "index_patterns");
    JSON_FOR_EACH(pattern, patterns)
        if (!(hidden && str_is(pattern->text, "*")) && str_matches_glob(index, pattern->text))
            return true;
    return false;
}

/* With a star in each, the middles can always be laid end to end, so only the ends decide. */
static bool patterns_overlap(Str a, Str b)
{
    size_t star_a = str_find(a, '*'), star_b = str_find(b, '*');
    if (star_a == STR_NOT_FOUND || star_b == STR_NOT_FOUND)
        return star_a == STR_NOT_FOUND ? str_matches_glob(a, b) : str_matches_glob(b, a);
    size_t tail = MIN(a.len - str_find_last(a, '*'), b.len - str_find_last(b, '*')) - 1;
    return str_starts_with(a, str_slice(b, 0, MIN(star_a, star_b))) &&
           str_ends_with(a, str_skip(b, b.len - tail));
}

bool templates_overlap(const Definition *a, const Definition *b)
{
    const Json *ours = list_in(a, "index_patterns"), *theirs = list_in(b, "index_patterns");
    JSON_FOR_EACH(one, ours)
        JSON_FOR_EACH(other, theirs)
            if (patterns_overlap(one->text, other->text))
                return true;
    return false;
}

const Definition *catalog_find(const Catalog *catalog, DefinitionKind kind, Str name)
{
    const Definition *stored = definitions_find(catalog->kinds[kind], name);
    return stored ? stored : definitions_find(built_in_templates(kind), name);
}

static bool outranks(const Definition *definition, const Definition *best)
{
    return !best || number_in(definition, "priority") > number_in(best, "priority");
}

const Definition *catalog_match(const Catalog *catalog, Str index, bool hidden)
{
    const Definitions *stored = catalog->kinds[DEFINITION_INDEX_TEMPLATE];
    const Definition *best = NULL;
    VEC_FOR_EACH(template, stored)
        if (matches(*template, index, hidden) && outranks(*template, best))
            best = *template;
    VEC_FOR_EACH(template, built_in_templates(DEFINITION_INDEX_TEMPLATE))
        if (matches(*template, index, hidden) && outranks(*template, best) &&
            !definitions_find(stored, (*template)->name))
            best = *template;
    return best;
}

typedef VEC(IndexRecipe) Recipes;

static bool add_stored(Recipes *recipes, DefinitionKind kind, const Definition *definition,
                       Arena *arena, Error *err)
{
    Template template;
    if (!template_read(kind, definition->name, definition->body, arena, &template, err))
        return false;
    vec_push(arena, recipes, template.recipe);
    return true;
}

static bool may_lack(const Definition *definition, Str component)
{
    return list_has(definition, "ignore_missing_component_templates", component);
}

bool catalog_compose(const Catalog *catalog, const Definition *definition, Arena *arena,
                     IndexRecipe *recipe, Error *err)
{
    *recipe = (IndexRecipe){0};
    Recipes parts = {0};
    const Json *names = list_in(definition, "composed_of");
    JSON_FOR_EACH(name, names) {
        const Definition *component =
            catalog_find(catalog, DEFINITION_COMPONENT_TEMPLATE, name->text);
        if (!component && !may_lack(definition, name->text))
            return error_set(err, ERR_INVALID_TEMPLATE,
                             "index_template [%.*s] invalid, cause [index template [%.*s] "
                             "specifies a missing component templates [%.*s] that does not exist "
                             "and is not part of 'ignore_missing_component_templates']",
                             STR_ARG(definition->name), STR_ARG(definition->name),
                             STR_ARG(name->text));
        if (component && !add_stored(&parts, DEFINITION_COMPONENT_TEMPLATE, component, arena, err))
            return false;
    }
    return add_stored(&parts, DEFINITION_INDEX_TEMPLATE, definition, arena, err) &&
           recipe_overlay_all(recipe, parts.items, parts.len, arena, err);
}

static int compare_orders(const void *left, const void *right)
{
    const Definition *a = *(const Definition *const *)left, *b = *(const Definition *const *)right;
    int order = COMPARE(number_in(a, "order"), number_in(b, "order"));
    return order ? order : str_compare(a->name, b->name);
}

static bool compose_legacy(const Catalog *catalog, Str index, bool hidden, Arena *arena,
                           IndexRecipe *recipe, Error *err)
{
    const Definitions *all = catalog->kinds[DEFINITION_LEGACY_TEMPLATE];
    VEC(const Definition *) matching = {0};
    for (size_t i = 0; i < all->len; i++)
        if (matches(all->items[i], index, hidden))
            vec_push(arena, &matching, all->items[i]);
    if (matching.len)
        qsort(matching.items, matching.len, sizeof(Definition *), compare_orders);
    *recipe = (IndexRecipe){0};
    Recipes parts = {0};
    VEC_FOR_EACH(definition, &matching)
        if (!add_stored(&parts, DEFINITION_LEGACY_TEMPLATE, *definition, arena, err))
            return false;
    return recipe_overlay_all(recipe, parts.items, parts.len, arena, err);
}

static Str fill_in_index(Str name, Str index, Arena *arena)
{
    const Str placeholder = STR("{index}");
    Buf filled = {0};
    while (name.len) {
        bool found = str_starts_with(name, placeholder);
        buf_append_str(&filled, found ? index : str_slice(name, 0, 1));
        name = str_skip(name, found ? placeholder.len : 1);
    }
    return buf_move_to_arena(&filled, arena);
}

bool recipe_name_aliases(IndexRecipe *recipe, Str index, Arena *arena, Error *err)
{
    Aliases named = recipe->aliases;
    int64_t now_millis = clock_epoch_millis();
    VEC_FOR_EACH(alias, &named) {
        alias->name = fill_in_index(alias->name, index, arena);
        if (!name_expand_dates(&alias->name, now_millis, arena, err) ||
            !alias_check(alias, arena, err))
            return false;
    }
    recipe->aliases = (Aliases){0};
    aliases_merge(arena, &recipe->aliases, &named);
    return true;
}

bool catalog_recipe(const Catalog *catalog, Str index, const IndexRecipe *request, Arena *arena,
                    IndexRecipe *recipe, Error *err)
{
    bool hidden = setting_bool(&setting_hidden, &request->settings);
    const Definition *definition = catalog_match(catalog, index, hidden);
    return (definition ? catalog_compose(catalog, definition, arena, recipe, err)
                       : compose_legacy(catalog, index, hidden, arena, recipe, err)) &&
           recipe_overlay(recipe, request, arena, err) &&
           recipe_name_aliases(recipe, index, arena, err);
}

bool recipe_try(IndexRecipe *recipe, bool backing, Arena *arena, Error *err)
{
    if (backing && !backing_complete(recipe, clock_epoch_millis(), arena, err))
        return false;
    IndexMeta *meta =
        index_meta_create(STR("template-check"), &recipe->settings, recipe->mappings, err);
    if (!meta)
        return false;
    recipe->mappings = json_parse(arena, mapping_json(meta->mapping), err);
    index_meta_release(meta);
    return recipe->mappings != NULL;
}

/* Whether an index could be made from it. */
static bool check_recipe(const Definition *definition, const IndexRecipe *given, Arena *arena,
                         Error *err)
{
    const Str name = STR("template-check");
    IndexRecipe recipe = {0};
    if (!recipe_overlay(&recipe, given, arena, err) ||
        !recipe_name_aliases(&recipe, name, arena, err))
        return false;
    if (list_has(definition, "index_patterns", STR("*")) &&
        settings_find(&recipe.settings, str_from(setting_hidden.name)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "global templates may not specify the setting index.hidden");
    bool is_component = !json_get(definition->body, "index_patterns");
    bool makes_streams = json_get(definition->body, "data_stream") != NULL;
    if (!is_component && !makes_streams && (recipe.lifecycle || recipe.stream_options))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "index template [%.*s] specifies %s that can only be used in combination "
                         "with a data stream",
                         STR_ARG(definition->name),
                         recipe.lifecycle ? "lifecycle configuration" : "data stream options");
    /* Another component may bring the dimensions. */
    if (is_component && settings_are_time_series(&recipe.settings))
        settings_put(arena, &recipe.settings, str_from(setting_index_dimensions.name), STR("*"));
    return recipe_try(&recipe, makes_streams, arena, err);
}

static bool check_composition(const Catalog *catalog, const Definition *definition, Arena *arena,
                              Error *err)
{
    Arena *scratch = arena_create_child(arena);
    IndexRecipe recipe;
    bool ok = catalog_compose(catalog, definition, scratch, &recipe, err) &&
              (check_recipe(definition, &recipe, scratch, err) ||
               error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                          "composable template [%.*s] template after composition is invalid",
                          STR_ARG(definition->name)));
    arena_free(scratch);
    return ok;
}

static bool check_priority(const Catalog *catalog, const Definition *added, Error *err)
{
    const Definitions *all = catalog->kinds[DEFINITION_INDEX_TEMPLATE];
    int64_t priority = number_in(added, "priority");
    for (size_t i = 0; i < all->len; i++)
        if (all->items[i] != added && number_in(all->items[i], "priority") == priority &&
            templates_overlap(added, all->items[i]))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "index template [%.*s] has index patterns %.*s matching patterns from "
                             "existing templates [%.*s] that have the same priority [%" PRId64
                             "], multiple index templates may not match during index creation, "
                             "please use a different priority",
                             STR_ARG(added->name), STR_ARG(list_in(added, "index_patterns")->text),
                             STR_ARG(all->items[i]->name), priority);
    return true;
}

TemplateList catalog_users(const Catalog *catalog, Str component, Arena *arena)
{
    const Definitions *const lists[] = {catalog->kinds[DEFINITION_INDEX_TEMPLATE],
                                        built_in_templates(DEFINITION_INDEX_TEMPLATE)};
    TemplateList users = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_FOR_EACH(user, lists[i])
            if (list_has(*user, "composed_of", component) &&
                *user == catalog_find(catalog, DEFINITION_INDEX_TEMPLATE, (*user)->name))
                vec_push(arena, &users, *user);
    return users;
}

static bool check_users(const Catalog *catalog, Str component, Arena *arena, Error *err)
{
    TemplateList users = catalog_users(catalog, component, arena);
    VEC_FOR_EACH(user, &users)
        if (!check_composition(catalog, *user, arena, err))
            return false;
    return true;
}

static void release_held(void *definitions)
{
    definitions_release(definitions);
}

bool catalog_define(Catalog *catalog, DefinitionKind kind, Str name, Str body, Arena *arena,
                    Error *err)
{
    Definitions *next = definitions_with(catalog->kinds[kind], name, body, err);
    if (!next)
        return false;
    arena_defer(arena, release_held, next);
    catalog->kinds[kind] = next;
    return true;
}

const Definition *catalog_add(Catalog *catalog, const Template *template, Arena *arena, Error *err)
{
    if (!template_names_check(template->name, template->patterns, err))
        return NULL;
    JsonWriter out = {0};
    json_begin_object(&out);
    template_write(template, true, &out);
    json_end_object(&out);
    if (!catalog_define(catalog, template->kind, template->name, buf_move_to_arena(&out.buf, arena),
                        arena, err))
        return NULL;
    const Definition *added = catalog_find(catalog, template->kind, template->name);
    bool ok;
    if (template->kind == DEFINITION_INDEX_TEMPLATE)
        ok = check_priority(catalog, added, err) && check_composition(catalog, added, arena, err);
    else
        ok = check_recipe(added, &template->recipe, arena, err) &&
             (template->kind == DEFINITION_LEGACY_TEMPLATE ||
              check_users(catalog, template->name, arena, err));
    return ok ? added : NULL;
}

bool catalog_check_unused(const Catalog *catalog, Str component, Error *err)
{
    const Definitions *all = catalog->kinds[DEFINITION_INDEX_TEMPLATE];
    for (size_t i = 0; i < all->len; i++)
        if (list_has(all->items[i], "composed_of", component) &&
            !may_lack(all->items[i], component))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "component templates [%.*s] cannot be removed as they are still in "
                             "use by index templates [%.*s]",
                             STR_ARG(component), STR_ARG(all->items[i]->name));
    return true;
}
