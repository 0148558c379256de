/* Creating, describing and deleting indices. */
#include "cluster/index_settings.h"
#include "node/node.h"
#include "rest/indices/describe.h"

static bool read_definition(const Json *body, Arena *arena, Settings *settings,
                            const Json **mappings, Error *err)
{
    JSON_FOR_EACH(member, body) {
        bool ok = true;
        if (json_key_is(member, "settings"))
            ok = index_settings_parse(member, arena, settings, err);
        else if (json_key_is(member, "mappings"))
            ok = json_expect(*mappings = member, JSON_OBJECT, err);
        else if (!json_key_is(member, "aliases"))
            ok = error_set(err, ERR_PARSE, "unknown key [%.*s] for create index",
                           STR_ARG(member->key));
        else if (member->type != JSON_OBJECT || member->len)
            ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "[aliases] are not supported");
        if (!ok)
            return false;
    }
    return !json_get(*mappings, "_doc") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "The mapping definition cannot be nested under a type");
}

static bool create_index(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    const Json *mappings = NULL;
    Settings settings = {0};
    Str name = rest_param(call, "index");
    bool all_copies = str_is(rest_param(call, "wait_for_active_shards"), "all");
    int64_t copies = 1;
    if (!body || (!all_copies && !rest_param_int(call, "wait_for_active_shards", &copies, err)) ||
        !read_definition(body, call->arena, &settings, &mappings, err) ||
        !node_create_index(call->node, name, &settings, mappings, err))
        return false;
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    json_put_bool(&call->out, "shards_acknowledged",
                  all_copies ? setting_int(&setting_replica_count, &settings) == 0 : copies <= 1);
    json_put_string(&call->out, "index", name);
    json_end_object(&call->out);
    return true;
}

static bool wants_feature(StrList features, const char *name)
{
    VEC_FOR_EACH(feature, &features) {
        if (str_is(*feature, name))
            return true;
    }
    return features.len == 0;
}

static bool get_index(RestCall *call, Error *err)
{
    IndexList indices;
    SettingsView view;
    StrList features = rest_param_list(call, "features");
    VEC_FOR_EACH(feature, &features) {
        if (!str_is(*feature, "aliases") && !str_is(*feature, "mappings") &&
            !str_is(*feature, "settings"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Invalid features specified [%.*s]",
                             STR_ARG(*feature));
    }
    if (!settings_view_read(call, &view, err) || !rest_indices(call, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    VEC_FOR_EACH(index, &indices) {
        const IndexMeta *meta = index_meta(*index, call->arena);
        json_key_str(out, meta->name);
        json_begin_object(out);
        json_key(out, "aliases");
        json_raw(out, STR("{}"));
        json_key(out, "mappings");
        json_raw(out,
                 wants_feature(features, "mappings") ? mapping_json(meta->mapping) : STR("{}"));
        settings_view_put(&view, wants_feature(features, "settings") ? meta : &(IndexMeta){0},
                          call->arena, out);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool delete_all(RestCall *call, Arena *holder, Error *err)
{
    StrList names = rest_param_list(call, "index");
    bool wildcards = names.len == 0;
    VEC_FOR_EACH(name, &names)
        wildcards |= expression_is_wildcard(*name);
    if (wildcards && node_setting_bool(call->node, &setting_destructive_requires_name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Wildcard expressions or all indices are not allowed");
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    IndexList indices;
    if (!rest_param_indices_options(call, &options, err) ||
        !node_resolve(call->node, names, options, holder, &indices, err))
        return false;
    VEC_FOR_EACH(index, &indices) {
        if (!node_delete_index(*index, err))
            return false;
    }
    return true;
}

static bool delete_index(RestCall *call, Error *err)
{
    /* Letting go of the indices removes their files, which should be gone before the reply. */
    Arena *holder = arena_create_child(call->arena);
    bool ok = delete_all(call, holder, err);
    arena_free(holder);
    return ok && rest_acknowledge(call);
}

ROUTE_LIST(index_routes,
           {HTTP_PUT, "/{index}", create_index, BODY_OPTIONAL,
            "wait_for_active_shards " REST_TIMEOUT_PARAMS},
           {HTTP_GET | HTTP_HEAD, "/{index}", get_index, BODY_NONE,
            "features flat_settings include_defaults local master_timeout " REST_INDICES_PARAMS},
           {HTTP_DELETE, "/{index}", delete_index, BODY_NONE,
            REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS});
