/* Creating, describing, measuring, modifying and deleting data streams. */
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "node/health.h"
#include "node/node.h"
#include "node/stream/membership.h"
#include "rest/indices/survey.h"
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

static void add_backing(IndexMetaList *indices, const DataStream *stream, Arena *arena)
{
    VEC_FOR_EACH(meta, &stream->indices)
        vec_push(arena, indices, *meta);
}

static int64_t newest_timestamp(CopyReports copies, int64_t newest)
{
    VEC_FOR_EACH(report, &copies)
        if (report_is_sound(report))
            newest = MAX(newest, report->newest_timestamp);
    return newest;
}

static void put_newest_timestamp(RestCall *call, const DataStream *stream)
{
    IndexMetaList indices = {0};
    add_backing(&indices, stream, call->arena);
    Survey survey = node_survey(call->node, indices, &(SurveyRequest){.steps = SURVEY_TIMESTAMP},
                                &call->task, call->arena);
    json_put_int(&call->out, "maximum_timestamp", newest_timestamp(survey.copies, 0));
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
    IndexRecipe recipe;
    HealthStatus health = HEALTH_GREEN;
    bool verbose = false;
    if (!rest_param_bool(call, "verbose", &verbose, err) ||
        !stream_recipe(&catalog, stream, call->arena, &recipe, err))
        return false;
    VEC_FOR_EACH(meta, &stream->indices) {
        HealthStatus own = rest_index_health(call, *meta, ALL_SHARDS);
        health = MAX(health, own);
    }
    json_key(out, "timestamp_field");
    json_raw(out, STR("{\"name\":\"" STREAM_TIMESTAMP "\"}"));
    put_backing(stream, out);
    json_put_int(out, "generation", stream->generation);
    json_put_value(out, "_meta", stream->meta);
    json_put_text(out, "status", statuses[health]);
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
        put_newest_timestamp(call, stream);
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

/* Takes the stream's indices from the survey, from `next` on. Returns their size. */
static int64_t write_stream_stats(JsonWriter *out, const DataStream *stream, const Survey *survey,
                                  size_t *next, bool human)
{
    int64_t bytes = 0, newest = 0, count = 0;
    VEC_FOR_EACH(meta, &stream->indices) {
        if (*next == survey->len || !str_equals(survey->items[*next].meta->uuid, (*meta)->uuid))
            continue;
        CopyReports copies = survey->items[(*next)++].copies;
        count++;
        newest = newest_timestamp(copies, newest);
        VEC_FOR_EACH(report, &copies)
            bytes += report_is_sound(report) ? report->figures.shard.store_bytes : 0;
    }
    json_begin_object(out);
    json_put_string(out, "data_stream", stream->name);
    json_put_int(out, "backing_indices", count);
    if (human)
        json_put_text(out, "store_size", units_format_bytes(bytes).text);
    json_put_int(out, "store_size_bytes", bytes);
    json_put_int(out, "maximum_timestamp", newest);
    json_end_object(out);
    return bytes;
}

static bool get_stats(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    IndexSelection selection;
    DataStreams streams;
    IndexMetaList all = {0};
    bool human = false;
    int64_t total = 0;
    if (!stream_selection_read(call, &selection, err) ||
        !rest_param_bool(call, "human", &human, err) ||
        !resolve_streams(cluster_state(call->node->cluster, call->arena), selection.expressions,
                         selection.options, call->arena, &streams, err))
        return false;
    VEC_FOR_EACH(stream, &streams)
        add_backing(&all, *stream, call->arena);
    SurveyRequest request = {.steps = SURVEY_FIGURES | SURVEY_TIMESTAMP};
    Survey survey = node_survey(call->node, all, &request, &call->task, call->arena);
    size_t next = 0;
    json_begin_object(out);
    json_put_array(out, "data_streams");
    VEC_FOR_EACH(stream, &streams)
        total += write_stream_stats(out, *stream, &survey, &next, human);
    json_end_array(out);
    put_survey_counts(out, &survey);
    json_put_int(out, "data_stream_count", (int64_t)streams.len);
    json_put_int(out, "backing_indices", (int64_t)survey.len);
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
           {HTTP_PUT, "/_data_stream/{name}", create_stream, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_CREATE_INDEX},
           {HTTP_DELETE, "/_data_stream/{name}", delete_streams, BODY_NONE, STREAM_PARAMS,
            NEED_DELETE_INDEX},
           {HTTP_GET, "/_data_stream", get_streams, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET, "/_data_stream/{name}", get_streams, BODY_NONE, GET_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_GET, "/_data_stream/_stats", get_stats, BODY_NONE, "expand_wildcards",
            NEED_MONITOR_INDEX},
           {HTTP_GET, "/_data_stream/{name}/_stats", get_stats, BODY_NONE, "expand_wildcards",
            NEED_MONITOR_INDEX},
           {HTTP_POST, "/_data_stream/_modify", modify_streams, BODY_REQUIRED, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_POST, "/_data_stream/_migrate/{name}", migrate, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_MANAGE_INDEX});
