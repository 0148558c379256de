/* `_resolve/index` and `_resolve/cluster`: what the names in an expression are. */
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "node/node.h"
#include "rest/call.h"
#include "rest/cluster/root.h"

typedef struct Listing {
    const ClusterState *state;
    StrList names;
    IndicesOptions options;
} Listing;

static bool reaches(const Listing *listing, Str name, bool hidden)
{
    return expressions_reach(listing->names, name, hidden, listing->options);
}

static Str mode_of(const IndexMeta *meta)
{
    return setting_str(&setting_index_mode, &meta->settings);
}

static void write_index(const IndexMeta *meta, const DataStream *owner, JsonWriter *out)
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
    if (owner)
        json_put_string(out, "data_stream", owner->name);
    json_put_string(out, "mode", mode_of(meta));
    json_end_object(out);
}

/* Nothing unless it has an index in one of `modes`. */
static void write_group(const IndexGroup *group, StrList modes, JsonWriter *out)
{
    JsonMark start = json_mark(out);
    bool any = false;
    json_begin_object(out);
    json_put_string(out, "name", group->name);
    bool is_alias = group->items[0].alias != NULL;
    json_put_array(out, is_alias ? "indices" : "backing_indices");
    VEC_FOR_EACH(member, group) {
        bool as_stream = is_alias && member->stream;
        if (!names_select(modes, mode_of(member->index)) ||
            (as_stream && member->index != stream_write_index(member->stream)))
            continue;
        json_string(out, as_stream ? member->stream->name : member->index->name);
        any = true;
    }
    json_end_array(out);
    if (!is_alias)
        json_put_text(out, "timestamp_field", STREAM_TIMESTAMP);
    json_end_object(out);
    if (!any)
        json_rewind(out, start);
}

static bool list(RestCall *call, Listing *listing, IndexMetaList *indices, Error *err)
{
    *listing = (Listing){cluster_state(call->node->cluster, call->arena),
                         rest_param_list(call, "name"), INDICES_OPTIONS_DEFAULT};
    listing->options.allow_closed = true;
    VEC_FOR_EACH(name, &listing->names)
        if (!name_expand_dates(name, clock_epoch_millis(), call->arena, err))
            return false;
    return rest_param_indices_options(call, &listing->options, err) &&
           resolve_indices(listing->state, listing->names, listing->options, call->arena, indices,
                           err);
}

static bool resolve_index(RestCall *call, Error *err)
{
    Listing listing;
    IndexMetaList indices;
    StrList modes = rest_param_list(call, "mode");
    if (!list(call, &listing, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_array(out, "indices");
    VEC_FOR_EACH(meta, &indices)
        if (reaches(&listing, (*meta)->name, (*meta)->hidden) &&
            names_select(modes, mode_of(*meta)))
            write_index(*meta, cluster_state_owner(listing.state, (*meta)->name), out);
    json_end_array(out);
    const IndexGroups *groups = cluster_state_groups(listing.state);
    for (int streams = 0; streams < 2; streams++) {
        json_put_array(out, streams ? "data_streams" : "aliases");
        VEC_FOR_EACH(group, groups)
            if ((group->items[0].alias == NULL) == streams &&
                reaches(&listing, group->name, group->hidden))
                write_group(group, modes, out);
        json_end_array(out);
    }
    json_end_object(out);
    return true;
}

/* An open index or an alias. */
static bool matches_any(const Listing *listing, const IndexMetaList *indices)
{
    VEC_FOR_EACH(meta, indices)
        if (!(*meta)->closed)
            return true;
    const IndexGroups *groups = cluster_state_groups(listing->state);
    VEC_FOR_EACH(group, groups)
        if (reaches(listing, group->name, group->hidden))
            return true;
    return false;
}

static void put_local(RestCall *call, bool matching, const Error *failure)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "(local)");
    json_put_bool(out, "connected", true);
    json_put_bool(out, "skip_unavailable", false);
    if (failure) {
        json_put_text(out, "error", failure->reason);
    } else {
        json_put_bool(out, "matching_indices", matching);
        rest_put_version(out);
    }
    json_end_object(out);
}

/* Without a name it lists the remote clusters, and there are none. */
static bool resolve_cluster(RestCall *call, Error *err)
{
    Listing listing;
    IndexMetaList indices;
    bool found = list(call, &listing, &indices, err);
    if (!found && err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    json_begin_object(&call->out);
    if (listing.names.len)
        put_local(call, found && matches_any(&listing, &indices), found ? NULL : err);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(resolve_routes,
           {HTTP_GET | HTTP_POST, "/_resolve/index/{name}", resolve_index, BODY_NONE,
            "mode " REST_INDICES_PARAMS},
           {HTTP_GET, "/_resolve/cluster", resolve_cluster, BODY_NONE, "timeout"},
           {HTTP_GET, "/_resolve/cluster/{name}", resolve_cluster, BODY_NONE,
            "timeout " REST_INDICES_PARAMS});
