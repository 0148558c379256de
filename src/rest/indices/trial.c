/* `_migration/try`: whether a definition would be accepted. Nothing is stored. */
#include "cluster/template/catalog.h"
#include "ingest/pipeline.h"
#include "node/lifecycle/policies.h"
#include "node/node.h"
#include "rest/indices/common.h"
#include "script/mustache/template.h"
#include "script/script.h"
#include "json/compose.h"

typedef struct Trial {
    RestCall *call;
    Str name;
    const Json *definition;
    const Json *components; /* Component templates to suppose, by name; NULL for none. */
} Trial;

static const Json *only_member(const Json *body, const char *key, Error *err)
{
    const Json *member = body->len == 1 ? json_get(body, key) : NULL;
    if (!member)
        error_set(err, ERR_PARSING, "the definition must have the one member [%s]", key);
    return member;
}

/* A stored script does not say where it will run, so any context will do. The one that gets
 * furthest has the most telling error. */
static bool try_script(const Trial *trial, Error *err)
{
    Arena *arena = trial->call->arena;
    const Json *script = only_member(trial->definition, "script", err);
    ScriptSpec spec;
    if (!script || !script_spec_parse(script, &spec, err))
        return false;
    if (str_is(spec.lang, "mustache"))
        return mustache_compile_spec(arena, &spec, err) != NULL;
    for (ScriptContext context = 0; context < SCRIPT_CONTEXT_COUNT; context++) {
        Error failure;
        if (script_compile(&spec, context, arena, &failure))
            return true;
        if (context == 0 || failure.excerpt.offset > err->excerpt.offset)
            *err = failure;
    }
    return false;
}

static bool try_pipeline(const Trial *trial, Error *err)
{
    return pipeline_compile(trial->name, trial->definition, trial->call->arena, err) != NULL;
}

static bool try_policy(const Trial *trial, Error *err)
{
    const Json *object = only_member(trial->definition, "policy", err);
    Policy policy;
    if (!object || !policy_check(trial->name, object, trial->call->arena, &policy, err))
        return false;
    json_put_strings(&trial->call->out, "actions_not_run",
                     (StrList){policy.not_run.items, policy.not_run.len});
    return true;
}

static bool suppose(RestCall *call, Catalog *catalog, DefinitionKind kind, Str name,
                    const Json *body, Error *err)
{
    Template template;
    return task_check(&call->task, err) && json_expect(body, JSON_OBJECT, err) &&
           template_read(kind, name, body, call->arena, &template, err) &&
           catalog_add(catalog, &template, call->arena, err);
}

static bool try_template(const Trial *trial, DefinitionKind kind, Error *err)
{
    RestCall *call = trial->call;
    Catalog catalog = catalog_of(cluster_state(call->node->cluster, call->arena));
    if (trial->components)
        JSON_FOR_EACH(component, trial->components)
            if (!suppose(call, &catalog, DEFINITION_COMPONENT_TEMPLATE, component->key, component,
                         err))
                return false;
    return suppose(call, &catalog, kind, trial->name, trial->definition, err);
}

static bool try_index(const Trial *trial, Error *err)
{
    Arena *arena = trial->call->arena;
    IndexRecipe recipe = {0};
    if (!recipe_from_body(trial->definition, NULL, "create index", arena, &recipe, err) ||
        !recipe_name_aliases(&recipe, trial->name, arena, err))
        return false;
    IndexMeta *meta = index_meta_create(trial->name, &recipe.settings, recipe.mappings, err);
    if (!meta)
        return false;
    bool ok = true;
    VEC_FOR_EACH(alias, &recipe.aliases)
        ok = ok && alias_check_index(alias, meta->mapping, err);
    index_meta_release(meta);
    return ok;
}

static bool try_kind(const Trial *trial, Str kind, Error *err)
{
    static const DefinitionKind templates[] = {
        DEFINITION_COMPONENT_TEMPLATE, DEFINITION_INDEX_TEMPLATE, DEFINITION_LEGACY_TEMPLATE};
    static const char *const names[] = {"component_template", "index_template", "template"};
    for (size_t i = 0; i < COUNT_OF(templates); i++)
        if (str_is(kind, names[i]))
            return try_template(trial, templates[i], err);
    if (str_is(kind, "script"))
        return try_script(trial, err);
    if (str_is(kind, "pipeline"))
        return try_pipeline(trial, err);
    if (str_is(kind, "policy"))
        return try_policy(trial, err);
    if (str_is(kind, "index"))
        return try_index(trial, err);
    return error_set(err, ERR_NOT_FOUND, "there is no kind of definition [%.*s]", STR_ARG(kind));
}

static bool try_definition(RestCall *call, Error *err)
{
    enum { MAX_COMPONENTS = 1000 };
    call->reads_only = true;
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    Trial trial = {call, rest_param(call, "name"), json_get(body, "definition"),
                   json_get(body, "components")};
    if (!trial.definition || body->len != 1U + (trial.components != NULL) ||
        (trial.components && trial.components->len > MAX_COMPONENTS))
        return error_set(err, ERR_PARSING,
                         "the body has [definition], and may have up to [%d] [components]",
                         MAX_COMPONENTS);
    json_begin_object(&call->out);
    json_put_bool(&call->out, "accepted", true);
    if (!json_expect(trial.definition, JSON_OBJECT, err) ||
        (trial.components && !json_expect(trial.components, JSON_OBJECT, err)) ||
        !try_kind(&trial, rest_param(call, "kind"), err))
        return false;
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(trial_routes, {HTTP_POST, "/_migration/try/{kind}/{name}", try_definition, BODY_REQUIRED,
                          "", NEED_MANAGE});
