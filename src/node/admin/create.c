#include "node/admin/create.h"
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/resolve.h"
#include "cluster/template/catalog.h"
#include "node/change.h"
#include "node/stream/streams.h"
#include "security/warrant.h"

bool change_check_name(const Change *change, Str name, Error *err)
{
    const IndexMeta *existing = cluster_state_index(change->state, name);
    if (existing)
        error_set(err, ERR_ALREADY_EXISTS, "index [%.*s/%.*s] already exists", STR_ARG(name),
                  STR_ARG(existing->uuid));
    else if (cluster_state_stream(change->state, name))
        error_set(err, ERR_ALREADY_EXISTS, "data_stream [%.*s] already exists", STR_ARG(name));
    else if (cluster_state_group(change->state, name))
        error_set(err, ERR_INVALID_INDEX_NAME, "Invalid index name [%.*s], already exists as alias",
                  STR_ARG(name));
    else
        return true;
    return error_locate(err, name, -1);
}

static bool apply_templates(const Change *change, Str name, const IndexRecipe *request,
                            IndexRecipe *recipe, Error *err)
{
    Catalog catalog = catalog_of(change->state);
    const Definition *template =
        catalog_match(&catalog, name, setting_bool(&setting_hidden, &request->settings));
    if (template && json_get(template->body, "data_stream"))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "cannot create index with name [%.*s], because it matches with template "
            "[%.*s] that creates data streams only, use create data stream api instead",
            STR_ARG(name), STR_ARG(template->name));
    return catalog_recipe(&catalog, name, request, change->scratch, recipe, err);
}

static IndexMeta *create(Change *change, Str provided, const IndexRecipe *request, bool templated,
                         Error *err)
{
    Arena *scratch = change->scratch;
    Str name = provided;
    IndexRecipe recipe = {0};
    if (!name_expand_dates(&name, clock_epoch_millis(), scratch, err) ||
        !index_name_check(name, err) || !change_check_name(change, name, err) ||
        !(templated ? apply_templates(change, name, request, &recipe, err)
                    : recipe_overlay(&recipe, request, scratch, err) &&
                          recipe_name_aliases(&recipe, name, scratch, err)))
        return NULL;
    settings_put(scratch, &recipe.settings, str_from(setting_provided_name.name), provided);
    IndexMeta *meta = index_meta_create(name, &recipe.settings, recipe.mappings, err);
    if (!change_put(change, meta))
        return NULL;
    VEC_FOR_EACH(alias, &recipe.aliases)
        if (!alias_check_index(alias, meta->mapping, err))
            return NULL;
    change_set_aliases(change, meta, &recipe.aliases);
    return meta;
}

IndexMeta *change_create_index(Change *change, Str name, const IndexRecipe *request, Error *err)
{
    return create(change, name, request, true, err);
}

IndexMeta *change_create_exactly(Change *change, Str name, const IndexRecipe *recipe, Error *err)
{
    return create(change, name, recipe, false, err);
}

static const IndexMeta *create_alone(Node *node, Str name, const IndexRecipe *request,
                                     bool templated, Arena *arena, Error *err)
{
    Change change = change_begin(node);
    bool allowed = warrant_check(change.state, NEED_CREATE_INDEX, name, err) &&
                   warrant_check_aliases(change.state, name, &request->aliases, err);
    const IndexMeta *meta = allowed ? create(&change, name, request, templated, err) : NULL;
    meta = meta && change_commit(&change, err) ? index_meta_hold(meta, arena) : NULL;
    change_end(&change);
    return meta;
}

const IndexMeta *node_create_index(Node *node, Str name, const IndexRecipe *request, Arena *arena,
                                   Error *err)
{
    return create_alone(node, name, request, true, arena, err);
}

const IndexMeta *node_create_exactly(Node *node, Str name, const IndexRecipe *recipe, Arena *arena,
                                     Error *err)
{
    return create_alone(node, name, recipe, false, arena, err);
}

bool node_ensure_own_index(Node *node, Str name, const char *mappings, Arena *arena, Error *err)
{
    if (node_index(node, name, arena, err))
        return true;
    IndexRecipe recipe = {.mappings = json_parse(arena, str_from(mappings), err)};
    settings_put(arena, &recipe.settings, STR("index.hidden"), STR("true"));
    settings_put(arena, &recipe.settings, STR("index.auto_expand_replicas"), STR("0-1"));
    Change change = change_begin(node);
    bool ok = !change_check_name(&change, name, err) ||
              (change_create_exactly(&change, name, &recipe, err) && change_commit(&change, err));
    change_end(&change);
    return ok;
}

/* Why the index may not be created, or NULL. The setting is `true`, `false`, or patterns that
 * allow or, after `-`, forbid; the first to match decides. */
static const char *find_objection(const Change *change, Str name)
{
    Catalog catalog = catalog_of(change->state);
    const Definition *template = catalog_match(&catalog, name, false);
    const Json *allowed = template ? json_get(template->body, "allow_auto_create") : NULL;
    if (allowed)
        return allowed->boolean ? NULL : "its index template forbids index auto creation";
    if (stream_template(&catalog, name))
        return NULL;
    StrList rules = node_setting_list(change->node, &setting_auto_create_index, change->scratch);
    if (rules.len == 0 || (rules.len == 1 && str_is(rules.items[0], "true")))
        return NULL;
    if (rules.len == 1 && str_is(rules.items[0], "false"))
        return "[action.auto_create_index] is [false]";
    Str listed = STR("");
    VEC_FOR_EACH(rule, &rules) {
        bool forbids = rule->ptr[0] == '-';
        if (str_matches_glob(name, str_skip(*rule, forbids || rule->ptr[0] == '+')))
            return forbids ? arena_format(change->scratch,
                                          "[action.auto_create_index] contains [%.*s] which "
                                          "forbids automatic creation of the index",
                                          STR_ARG(*rule))
                                 .ptr
                           : NULL;
        if (listed.len < ERROR_TEXT_MAX)
            listed = arena_format(change->scratch, "%s%s%.*s", listed.ptr, listed.len ? "," : "",
                                  STR_ARG(*rule));
    }
    return arena_format(change->scratch, "[action.auto_create_index] ([%s]) doesn't match",
                        listed.ptr)
        .ptr;
}

static bool check_allowed(const Change *change, Str name, Error *err)
{
    if (!warrant_check(change->state, NEED_AUTO_CONFIGURE, name, err))
        return false;
    const char *objection = find_objection(change, name);
    if (!objection)
        return true;
    error_set(err, ERR_INDEX_NOT_FOUND, "no such index [%.*s] and %s", STR_ARG(name), objection);
    return error_locate(err, name, -1);
}

bool node_may_auto_create_index(Node *node, Str name, Error *err)
{
    Change change = change_begin(node);
    bool ok = name_expand_dates(&name, clock_epoch_millis(), change.scratch, err) &&
              (!change_check_name(&change, name, err) || check_allowed(&change, name, err));
    change_end(&change);
    return ok;
}

static bool auto_create(Change *change, Str provided, Error *err)
{
    Str name = provided;
    if (!name_expand_dates(&name, clock_epoch_millis(), change->scratch, err))
        return false;
    if (!change_check_name(change, name, err))
        return true;
    Catalog catalog = catalog_of(change->state);
    return check_allowed(change, name, err) &&
           (stream_template(&catalog, name)
                ? change_create_stream(change, name, err)
                : change_create_index(change, provided, &(IndexRecipe){0}, err) != NULL) &&
           change_commit(change, err);
}

bool node_auto_create_index(Node *node, Str name, Error *err)
{
    Change change = change_begin(node);
    bool ok = auto_create(&change, name, err);
    change_end(&change);
    return ok;
}
