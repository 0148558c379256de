/* Storing, showing, removing and trying out templates. */
#include "node/admin/templates.h"
#include "cluster/names.h"
#include "cluster/stream/backing.h"
#include "cluster/template/built_in.h"
#include "node/lifecycle/schedule.h"
#include "node/node.h"
#include "rest/call.h"
#include "json/compose.h"

static DefinitionKind kind_of(const RestCall *call)
{
    Str api = call->request->segments.items[0];
    return str_is(api, "_template")         ? DEFINITION_LEGACY_TEMPLATE
           : str_is(api, "_index_template") ? DEFINITION_INDEX_TEMPLATE
                                            : DEFINITION_COMPONENT_TEMPLATE;
}

static bool put_template(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    Template template;
    bool only_new = false;
    return body && rest_param_bool(call, "create", &only_new, err) &&
           template_read(kind_of(call), rest_param(call, "name"), body, call->arena, &template,
                         err) &&
           (json_get(body, "order") || rest_param_int(call, "order", &template.priority, err)) &&
           node_put_template(call->node, &template, only_new, err) && rest_acknowledge(call);
}

static bool delete_templates(RestCall *call, Error *err)
{
    return node_delete_templates(call->node, kind_of(call), rest_param_list(call, "name"), err) &&
           rest_acknowledge(call);
}

static bool show_defaults(RestCall *call, IndexRecipe *recipe, Error *err)
{
    LifecycleView view = {0};
    return rest_param_bool(call, "include_defaults", &view.with_rollover, err) &&
           lifecycle_describe(call->node, &recipe->lifecycle, view, call->arena, err);
}

static bool write_stored(RestCall *call, const Definition *definition, Error *err)
{
    JsonWriter *out = &call->out;
    Template template;
    bool flat = false, human = false;
    if (!rest_param_bool(call, "flat_settings", &flat, err) ||
        !rest_param_bool(call, "human", &human, err) ||
        !template_read(kind_of(call), definition->name, definition->body, call->arena, &template,
                       err) ||
        !show_defaults(call, &template.recipe, err))
        return false;
    bool legacy = template.kind == DEFINITION_LEGACY_TEMPLATE;
    if (!legacy) {
        json_begin_object(out);
        json_put_string(out, "name", template.name);
    }
    json_key_str(out, legacy ? template.name : str_from(template_kind_name(template.kind)));
    json_begin_object(out);
    template_write(&template, flat, out);
    if (human && template.has_created) {
        json_put_string(out, "created_date", rest_date_text(call->arena, template.created_millis));
        json_put_string(out, "modified_date",
                        rest_date_text(call->arena, template.modified_millis));
    }
    json_end_object(out);
    if (!legacy)
        json_end_object(out);
    return true;
}

static bool get_templates(RestCall *call, Error *err)
{
    DefinitionKind kind = kind_of(call);
    const Definitions *all = cluster_state(call->node->cluster, call->arena)->definitions[kind];
    StrList names = rest_param_list(call, "name");
    bool legacy = kind == DEFINITION_LEGACY_TEMPLATE, any = names.len == 0;
    json_begin_object(&call->out);
    if (!legacy)
        json_put_array(&call->out, arena_format(call->arena, "%ss", template_kind_name(kind)).ptr);
    for (size_t i = 0; i < all->len; i++)
        if (names_select(names, all->items[i]->name) &&
            !(any = write_stored(call, all->items[i], err)))
            return false;
    /* A listing of everything has only what the user stored. */
    bool lists_all = names.len == 0 || str_is(rest_param(call, "name"), "*");
    VEC_FOR_EACH(built_in, built_in_templates(kind))
        if (!lists_all && names_select(names, (*built_in)->name) &&
            !definitions_find(all, (*built_in)->name) &&
            !(any = write_stored(call, *built_in, err)))
            return false;
    if (!legacy)
        json_end_array(&call->out);
    json_end_object(&call->out);
    if (any)
        return true;
    call->status = 404;
    return legacy || expression_is_wildcard(rest_param(call, "name")) ||
           error_set(err, ERR_NOT_FOUND, "%s template matching [%.*s] not found",
                     kind == DEFINITION_INDEX_TEMPLATE ? "index" : "component",
                     STR_ARG(rest_param(call, "name")));
}

static void put_overlapping(const Definitions *all, const Definition *chosen, JsonWriter *out)
{
    for (size_t i = 0; chosen && i < all->len; i++) {
        if (all->items[i] == chosen || !templates_overlap(chosen, all->items[i]))
            continue;
        json_begin_object(out);
        json_put_string(out, "name", all->items[i]->name);
        json_put_value(out, "index_patterns", json_get(all->items[i]->body, "index_patterns"));
        json_end_object(out);
    }
}

/* Shows the mappings as an index would have them. */
static bool reply_simulated(RestCall *call, const Catalog *catalog, const Definition *chosen,
                            IndexRecipe recipe, Error *err)
{
    if (!recipe_try(&recipe, json_get(chosen->body, "data_stream") != NULL, call->arena, err) ||
        !show_defaults(call, &recipe, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "template");
    recipe_write(&recipe, false, true, out);
    json_end_object(out);
    json_put_array(out, "overlapping");
    put_overlapping(catalog->kinds[DEFINITION_LEGACY_TEMPLATE], chosen, out);
    put_overlapping(catalog->kinds[DEFINITION_INDEX_TEMPLATE], chosen, out);
    json_end_array(out);
    json_end_object(out);
    return true;
}

/* The stored templates, and the one in the body, if any, under `name`. */
static bool read_catalog(RestCall *call, Str name, Catalog *catalog, Error *err)
{
    const Json *body = rest_body(call, err);
    Template template;
    bool only_new = false;
    *catalog = catalog_of(cluster_state(call->node->cluster, call->arena));
    if (!body || !rest_param_bool(call, "create", &only_new, err))
        return false;
    if (body->len && only_new && definitions_find(catalog->kinds[DEFINITION_INDEX_TEMPLATE], name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "index template [%.*s] already exists",
                         STR_ARG(name));
    return body->len == 0 ||
           (template_read(DEFINITION_INDEX_TEMPLATE, name, body, call->arena, &template, err) &&
            catalog_add(catalog, &template, call->arena, err));
}

static Str unused_name(Arena *arena)
{
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    return arena_format(arena, "simulated-%s", uuid);
}

static bool simulate_template(RestCall *call, Error *err)
{
    Str given = rest_param(call, "name"), name = given.len ? given : unused_name(call->arena);
    Catalog catalog;
    IndexRecipe recipe;
    if (!read_catalog(call, name, &catalog, err))
        return false;
    const Definition *chosen = catalog_find(&catalog, DEFINITION_INDEX_TEMPLATE, name);
    if (!chosen && given.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "unable to simulate template [%.*s] that does not exist", STR_ARG(name));
    if (!chosen)
        return error_invalid_request(err, "either index name or index template body must be "
                                          "specified for simulation");
    return catalog_compose(&catalog, chosen, call->arena, &recipe, err) &&
           reply_simulated(call, &catalog, chosen, recipe, err);
}

static bool simulate_index(RestCall *call, Error *err)
{
    Str index = rest_param(call, "name");
    Catalog catalog;
    IndexRecipe recipe;
    if (!read_catalog(call, unused_name(call->arena), &catalog, err))
        return false;
    const Definition *chosen = catalog_match(&catalog, index, false);
    if (!chosen) {
        json_raw(&call->out, STR("{}"));
        return true;
    }
    const DataStream *stream =
        cluster_state_stream(cluster_state(call->node->cluster, call->arena), index);
    return (stream
                ? stream_recipe(&catalog, stream, call->arena, &recipe, err)
                : catalog_recipe(&catalog, index, &(IndexRecipe){0}, call->arena, &recipe, err)) &&
           reply_simulated(call, &catalog, chosen, recipe, err);
}

#define GET_PARAMS "flat_settings local master_timeout include_defaults"
#define PUT_PARAMS "create cause " REST_TIMEOUT_PARAMS
#define SIMULATE_PARAMS PUT_PARAMS " include_defaults"
#define TEMPLATE_ROUTES(path, put_params)                                              \
    {HTTP_GET, path, get_templates, BODY_NONE, GET_PARAMS, NEED_READ_TEMPLATES},       \
        {HTTP_GET | HTTP_HEAD, path "/{name}",     get_templates, BODY_NONE,           \
         GET_PARAMS,           NEED_READ_TEMPLATES},                                   \
        {HTTP_PUT | HTTP_POST, path "/{name}", put_template,                           \
         BODY_REQUIRED,        put_params,     NEED_MANAGE_TEMPLATES},                 \
    {                                                                                  \
        HTTP_DELETE, path "/{name}", delete_templates, BODY_NONE, REST_TIMEOUT_PARAMS, \
            NEED_MANAGE_TEMPLATES                                                      \
    }

ROUTE_LIST(template_routes, TEMPLATE_ROUTES("/_template", PUT_PARAMS " order"),
           TEMPLATE_ROUTES("/_index_template", PUT_PARAMS),
           TEMPLATE_ROUTES("/_component_template", PUT_PARAMS),
           {HTTP_POST, "/_index_template/_simulate", simulate_template, BODY_OPTIONAL,
            SIMULATE_PARAMS, NEED_MANAGE_TEMPLATES},
           {HTTP_POST, "/_index_template/_simulate/{name}", simulate_template, BODY_OPTIONAL,
            SIMULATE_PARAMS, NEED_MANAGE_TEMPLATES},
           {HTTP_POST, "/_index_template/_simulate_index/{name}", simulate_index, BODY_OPTIONAL,
            SIMULATE_PARAMS, NEED_MANAGE_TEMPLATES});
