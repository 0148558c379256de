/* `_resolve/index` and `_resolve/cluster`: what the names in an expression are. */
#include "base/clock.h"
#include "cluster/names.h"
#include "node/node.h"
#include "rest/call.h"
#include "rest/cluster/root.h"

typedef struct Listing {
    const ClusterState *state;
    StrList names;
    IndicesOptions options;
} Listing;

static bool reaches(const Listing *listing, Str name, bool hidden, bool closed)
{
    IndicesOptions options = listing->options;
    bool listed = false;
    VEC_FOR_EACH(expression, &listing->names) {
        bool exclude = expression != listing->names.items && str_starts_with(*expression, STR("-"));
        Str pattern = str_is(*expression, "_all") ? STR("*") : str_skip(*expression, exclude);
        if (!str_matches_glob(name, pattern))
            continue;
        if (exclude || !expression_is_wildcard(pattern))
            listed = !exclude;
        else
            listed |= (closed ? options.expand_closed : options.expand_open) &&
                      wildcard_sees(pattern, name, hidden, options);
    }
    return listed;
}

static void write_index(const IndexMeta *meta, JsonWriter *out)
{
    json_begin_object(out);
    json_put_string(out, "name", meta->name);
    if (meta->aliases.len) {
        json_put_array(out, "aliases");
        VEC_FOR_EACH(alias, &meta->aliases)
            json_string(out, alias->name);
        json_end_array(out);
    }
    json_put_array(out, "attributes");
    if (meta->closed)
        json_string(out, STR("closed"));
    if (meta->hidden)
        json_string(out, STR("hidden"));
    if (!meta->closed)
        json_string(out, STR("open"));
    json_end_array(out);
    json_put_text(out, "mode", "standard");
    json_end_object(out);
}

static void write_group(const IndexGroup *group, JsonWriter *out)
{
    json_begin_object(out);
    json_put_string(out, "name", group->name);
    json_put_array(out, "indices");
    VEC_FOR_EACH(member, group)
        json_string(out, member->index->name);
    json_end_array(out);
    json_end_object(out);
}

static bool resolve_index(RestCall *call, Error *err)
{
    Listing listing = {.state = cluster_state(call->node->cluster, call->arena),
                       .names = rest_param_list(call, "name"),
                       .options = INDICES_OPTIONS_DEFAULT};
    listing.options.allow_closed = true;
    IndexMetaList indices;
    if (!rest_param_indices_options(call, &listing.options, err) ||
        !resolve_indices(listing.state, listing.names, listing.options, call->arena, &indices, err))
        return false;
    VEC_FOR_EACH(name, &listing.names)
        if (!name_expand_dates(name, clock_epoch_millis(), call->arena, err))
            return false;
    if (!names_select(rest_param_list(call, "mode"), STR("standard")))
        listing.names.len = 0;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_array(out, "indices");
    VEC_FOR_EACH(meta, &indices)
        if (reaches(&listing, (*meta)->name, (*meta)->hidden, (*meta)->closed))
            write_index(*meta, out);
    json_end_array(out);
    json_put_array(out, "aliases");
    const IndexGroups *groups = cluster_state_groups(listing.state);
    VEC_FOR_EACH(group, groups)
        if (reaches(&listing, group->name, group->hidden, false))
            write_group(group, out);
    json_end_array(out);
    json_put_array(out, "data_streams");
    json_end_array(out);
    json_end_object(out);
    return true;
}

static void put_local(RestCall *call, const IndexMetaList *indices, const Error *failure)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "(local)");
    json_put_bool(out, "connected", true);
    json_put_bool(out, "skip_unavailable", false);
    if (failure) {
        json_put_text(out, "error", failure->reason);
    } else {
        bool any_open = false;
        VEC_FOR_EACH(meta, indices)
            any_open |= !(*meta)->closed;
        json_put_bool(out, "matching_indices", any_open);
        rest_put_version(out);
    }
    json_end_object(out);
}

/* Without a name it lists the remote clusters, and there are none. */
static bool resolve_cluster(RestCall *call, Error *err)
{
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    options.allow_closed = true;
    StrList names = rest_param_list(call, "name");
    IndexMetaList indices;
    if (!rest_param_indices_options(call, &options, err))
        return false;
    bool found = resolve_indices(cluster_state(call->node->cluster, call->arena), names, options,
                                 call->arena, &indices, err);
    if (!found && err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    json_begin_object(&call->out);
    if (names.len)
        put_local(call, &indices, found ? NULL : err);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(resolve_routes,
           {HTTP_GET | HTTP_POST, "/_resolve/index/{name}", resolve_index, BODY_NONE,
            "mode " REST_INDICES_PARAMS},
           {HTTP_GET, "/_resolve/cluster", resolve_cluster, BODY_NONE, "timeout"},
           {HTTP_GET, "/_resolve/cluster/{name}", resolve_cluster, BODY_NONE,
            "timeout " REST_INDICES_PARAMS});
