/* Creating, describing, measuring, modifying and deleting data streams. */
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "node/health.h"
#include "node/node.h"
#include "node/stream/membership.h"
#include "rest/indices/reports.h"
#include "rest/streams/common.h"
#include "json/compose.h"
#include <stdlib.h>

enum { MAX_ACTIONS = 10000 };

static bool create_stream(RestCall *call, Error *err)
{
    return node_create_stream(call->node, rest_param(call, "name"), err) && rest_acknowledge(call);
}

static bool delete_streams(RestCall *call, Error *err)
{
    IndexSelection selection;
    return stream_selection_read(call, &selection, err) &&
           node_delete_streams(call->node, selection, err) && rest_acknowledge(call);
}

/* Without any that was deleted a moment ago. */
static IndexList backing_indices(RestCall *call, const DataStream *stream)
{
    IndexList indices = {0};
    VEC_FOR_EACH(meta, &stream->indices) {
        Error gone;
        Index *index = node_index(call->node, (*meta)->name, call->arena, &gone);
        if (index)
            vec_push(call->arena, &indices, index);
    }
    return indices;
}

static int64_t latest_key(Index *index, int number)
{
    Error failed;
    Arena *holder = arena_create(NULL);
    Shard *shard = index_shard(index, number, holder, &failed);
    View *view = shard ? shard_acquire_view(shard, &failed) : NULL;
    arena_free(holder);
    int64_t latest = 0;
    if (!view)
        return latest;
    VEC_FOR_EACH(segment, view) {
        const SegmentField *field = segment_field(segment->segment, STR(STREAM_TIMESTAMP));
        if (field && field->column && field->column->doc_count)
            latest = MAX(latest, field->column->bounds.max);
    }
    view_release(view);
    return latest;
}

/* As of the last refresh. It may be that of a deleted document. */
static int64_t latest_timestamp(RestCall *call, IndexList indices)
{
    int64_t latest = 0;
    VEC_FOR_EACH(index, &indices) {
        const Field *field = mapping_timestamp(index_meta(*index, call->arena)->mapping);
        int64_t per_milli = field && field->format.kind == VALUE_DATE_NANOS ? NANOS_PER_MILLI : 1;
        for (int number = 0; number < index_shard_count(*index); number++)
            latest = MAX(latest, latest_key(*index, number) / per_milli);
    }
    return latest;
}

static void put_management(const DataStream *stream, const Settings *settings, const char *key,
                           JsonWriter *out)
{
    Str policy = setting_str(&setting_lifecycle_name, settings);
    if (policy.len)
        json_put_string(out, "ilm_policy", policy);
    json_put_bool(out, "prefer_ilm", setting_bool(&setting_prefer_ilm, settings));
    json_put_text(out, key, manager_name(manager_of(stream, settings)));
    json_put_string(out, "index_mode", setting_str(&setting_index_mode, settings));
}

static void put_backing(const DataStream *stream, JsonWriter *out)
{
    json_put_array(out, "indices");
    VEC_FOR_EACH(index, &stream->indices) {
        json_begin_object(out);
        json_put_string(out, "index_name", (*index)->name);
        json_put_string(out, "index_uuid", (*index)->uuid);
        put_management(stream, &(*index)->settings, "managed_by", out);
        json_end_object(out);
    }
    json_end_array(out);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const TimeSpan *)left)->start, ((const TimeSpan *)right)->start);
}

static void put_temporal_ranges(RestCall *call, const DataStream *stream)
{
    JsonWriter *out = &call->out;
    TimeSpans spans = {0};
    TimeSpan span;
    VEC_FOR_EACH(index, &stream->indices)
        if (index_time_span(*index, &span))
            vec_push(call->arena, &spans, span);
    if (spans.len == 0)
        return;
    qsort(spans.items, spans.len, sizeof span, compare_starts);
    json_put_object(out, "time_series");
    json_put_array(out, "temporal_ranges");
    for (size_t i = 0; i < spans.len; i++) {
        json_begin_object(out);
        json_put_string(out, "start", stream_time_text(spans.items[i].start, call->arena));
        while (i + 1 < spans.len && spans.items[i + 1].start == spans.items[i].end)
            i++;
        json_put_string(out, "end", stream_time_text(spans.items[i].end, call->arena));
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static bool write_stream(RestCall *call, const ClusterState *state, const DataStream *stream,
                         Error *err)
{
    static const char *const statuses[] = {"GREEN", "YELLOW", "RED"};
    JsonWriter *out = &call->out;
    Catalog catalog = catalog_of(state);
    IndexList indices = backing_indices(call, stream);
    IndexRecipe recipe;
    Health health = {0};
    bool verbose = false;
    if (!rest_param_bool(call, "verbose", &verbose, err) ||
        !stream_recipe(&catalog, stream, call->arena, &recipe, err))
        return false;
    VEC_FOR_EACH(index, &indices)
        health_add(&health, *index, ALL_SHARDS, call->arena);
    json_key(out, "timestamp_field");
    json_raw(out, STR("{\"name\":\"" STREAM_TIMESTAMP "\"}"));
    put_backing(stream, out);
    json_put_int(out, "generation", stream->generation);
    json_put_value(out, "_meta", stream->meta);
    json_put_text(out, "status", statuses[health.status]);
    json_put_string(out, "template", stream_template(&catalog, stream->name)->name);
    /* A template that names no mode leaves the stream in its present one until it rolls over. */
    Str mode = str_from(setting_index_mode.name);
    if (!settings_find(&recipe.settings, mode))
        settings_put(call->arena, &recipe.settings, mode,
                     setting_str(&setting_index_mode, &stream_write_index(stream)->settings));
    put_management(stream, &recipe.settings, "next_generation_managed_by", out);
    json_put_bool(out, "hidden", stream->hidden);
    json_put_bool(out, "system", false);
    json_put_bool(out, "allow_custom_routing", stream->allow_custom_routing);
    json_put_bool(out, "replicated", false);
    json_put_bool(out, "rollover_on_write", stream->rollover_on_write);
    if (verbose)
        json_put_int(out, "maximum_timestamp", latest_timestamp(call, indices));
    put_temporal_ranges(call, stream);
    json_key(out, "failure_store");
    json_raw(out, STR("{\"enabled\":false,\"rollover_on_write\":true,\"indices\":[]}"));
    put_stream_mappings(call, stream);
    return put_stream_settings(call, stream, err) && put_stream_lifecycle(call, stream, err);
}

static bool get_streams(RestCall *call, Error *err)
{
    return reply_named_streams(call, write_stream, err);
}

static int64_t store_bytes(IndexList indices)
{
    ShardStats stats = {0};
    VEC_FOR_EACH(index, &indices)
        for (int number = 0; number < index_shard_count(*index); number++)
            shard_stats_add(&stats, *index, number);
    return stats.store_bytes;
}

static bool get_stats(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    IndexSelection selection;
    DataStreams streams;
    IndexList all = {0};
    bool human = false;
    int64_t total = 0;
    if (!stream_selection_read(call, &selection, err) ||
        !rest_param_bool(call, "human", &human, err) ||
        !resolve_streams(cluster_state(call->node->cluster, call->arena), selection.expressions,
                         selection.options, call->arena, &streams, err))
        return false;
    json_begin_object(out);
    json_put_array(out, "data_streams");
    VEC_FOR_EACH(stream, &streams) {
        IndexList indices = backing_indices(call, *stream);
        int64_t bytes = store_bytes(indices);
        total += bytes;
        VEC_FOR_EACH(index, &indices)
            vec_push(call->arena, &all, *index);
        json_begin_object(out);
        json_put_string(out, "data_stream", (*stream)->name);
        json_put_int(out, "backing_indices", (int64_t)indices.len);
        if (human)
            json_put_text(out, "store_size", units_format_bytes(bytes).text);
        json_put_int(out, "store_size_bytes", bytes);
        json_put_int(out, "maximum_timestamp", latest_timestamp(call, indices));
        json_end_object(out);
    }
    json_end_array(out);
    put_shard_counts(call, all);
    json_put_int(out, "data_stream_count", (int64_t)streams.len);
    json_put_int(out, "backing_indices", (int64_t)all.len);
    if (human)
        json_put_text(out, "total_store_size", units_format_bytes(total).text);
    json_put_int(out, "total_store_size_bytes", total);
    json_end_object(out);
    return true;
}

static bool read_action(const Json *entry, BackingAction *action, Error *err)
{
    static const char *const verbs[] = {"add_backing_index", "remove_backing_index",
                                        "delete_backing_index", NULL};
    if (entry->type != JSON_OBJECT || entry->len != 1)
        return error_set(err, ERR_CONTENT_PARSE, "each of [actions] must have exactly one member");
    Json name = json_of_string(STR("actions"), entry[1].key);
    int verb;
    if (!json_read_choice(&name, verbs, &verb, err) || !json_expect(entry + 1, JSON_OBJECT, err))
        return false;
    *action = (BackingAction){.verb = (BackingVerb)verb};
    JSON_FOR_EACH(member, entry + 1) {
        Str *text = json_key_is(member, "data_stream") ? &action->stream
                    : json_key_is(member, "index")     ? &action->index
                                                       : NULL;
        if (text && !json_read_string(member, text, err))
            return false;
        if (!text && !(json_key_is(member, "failure_store") && str_is(member->text, "false")))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is not supported in [%s]",
                             STR_ARG(member->key), verbs[verb]);
    }
    return (action->stream.len && action->index.len) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] needs [data_stream] and [index]",
                     verbs[verb]);
}

static bool modify_streams(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err), *list = json_get(body, "actions");
    BackingActions actions = {0};
    if (!body)
        return false;
    if (!list || body->len > 1 || list->type != JSON_ARRAY || !list->len || list->len > MAX_ACTIONS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the body must have just [actions], a list of 1 to %d", MAX_ACTIONS);
    JSON_FOR_EACH(entry, list) {
        BackingAction action;
        if (!read_action(entry, &action, err))
            return false;
        vec_push(call->arena, &actions, action);
    }
    return node_modify_streams(call->node, actions, err) && rest_acknowledge(call);
}

static bool migrate(RestCall *call, Error *err)
{
    return node_migrate_to_stream(call->node, rest_param(call, "name"), err) &&
           rest_acknowledge(call);
}

#define GET_PARAMS STREAM_PARAMS " include_defaults verbose"

ROUTE_LIST(stream_routes,
           {HTTP_PUT, "/_data_stream/{name}", create_stream, BODY_NONE, REST_TIMEOUT_PARAMS},
           {HTTP_DELETE, "/_data_stream/{name}", delete_streams, BODY_NONE, STREAM_PARAMS},
           {HTTP_GET, "/_data_stream", get_streams, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/_data_stream/{name}", get_streams, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/_data_stream/_stats", get_stats, BODY_NONE, "expand_wildcards"},
           {HTTP_GET, "/_data_stream/{name}/_stats", get_stats, BODY_NONE, "expand_wildcards"},
           {HTTP_POST, "/_data_stream/_modify", modify_streams, BODY_REQUIRED, REST_TIMEOUT_PARAMS},
           {HTTP_POST, "/_data_stream/_migrate/{name}", migrate, BODY_NONE, REST_TIMEOUT_PARAMS});
