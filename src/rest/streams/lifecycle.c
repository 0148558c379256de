/* The lifecycle of data streams. */
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "node/lifecycle/report.h"
#include "node/node.h"
#include "rest/streams/explain.h"

static bool write_lifecycle(RestCall *call, const ClusterState *state UNUSED,
                            const DataStream *stream, Error *err)
{
    return put_stream_lifecycle(call, stream, err);
}

static void put_retention(RestCall *call, const char *key, const Setting *setting)
{
    int64_t millis = node_setting_int(call->node, setting);
    if (millis != KEEP_FOREVER)
        json_put_text(&call->out, key, units_format_millis(millis).text);
}

static bool get_lifecycles(RestCall *call, Error *err)
{
    json_begin_object(&call->out);
    json_put_object(&call->out, "global_retention");
    put_retention(call, "default_retention", &setting_default_retention);
    put_retention(call, "max_retention", &setting_max_retention);
    json_end_object(&call->out);
    bool ok = put_named_streams(call, write_lifecycle, err);
    json_end_object(&call->out);
    return ok;
}

static bool alter_lifecycles(RestCall *call, Error *err)
{
    DataStreams altered;
    return alter_named_streams(call, PART_LIFECYCLE, &altered, err) && rest_acknowledge(call);
}

static bool explain_index(RestCall *call, const IndexMeta *meta, const Schedule *schedule,
                          const Error *failure, Error *err)
{
    JsonWriter *out = &call->out;
    json_put_bool(out, "managed_by_lifecycle", schedule->manager == MANAGER_STREAM);
    if (schedule->manager != MANAGER_STREAM)
        return true;
    put_index_creation(meta, out);
    if (schedule->origin_millis != NEVER) {
        json_put_int(out, "rollover_date_millis", meta->rollover_millis);
        put_time_since("time_since_rollover", meta->rollover_millis, out);
        put_time_since("generation_time", schedule->origin_millis, out);
    }
    if (failure)
        json_put_text(out, "error", failure->reason);
    return put_stream_lifecycle(call, schedule->stream, err);
}

static bool explain(RestCall *call, Error *err)
{
    return reply_explained(call, MANAGER_STREAM, explain_index, err);
}

static bool get_stats(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    DataStreams streams = cluster_state_streams(cluster_state(call->node->cluster, call->arena));
    LifecycleReport report;
    if (!lifecycle_report(call->node, call->arena, &report, err))
        return false;
    LifecycleRuns runs = report.runs;
    int64_t count = 0;
    json_begin_object(out);
    if (runs.count)
        json_put_int(out, "last_run_duration_in_millis", runs.last_millis);
    if (runs.count > 1)
        json_put_int(out, "time_between_starts_in_millis", runs.between_starts_millis);
    json_put_array(out, "data_streams");
    VEC_FOR_EACH(stream, &streams) {
        int64_t managed = 0, failing = 0;
        if (manager_of(*stream, NULL) != MANAGER_STREAM)
            continue;
        VEC_FOR_EACH(index, &(*stream)->indices) {
            if (manager_of(*stream, &(*index)->settings) != MANAGER_STREAM)
                continue;
            managed++;
            failing += str_map_get(&report.failures, (*index)->uuid) != NULL;
        }
        count++;
        json_begin_object(out);
        json_put_string(out, "name", (*stream)->name);
        json_put_int(out, "backing_indices_in_total", managed);
        json_put_int(out, "backing_indices_in_error", failing);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_int(out, "data_stream_count", count);
    json_end_object(out);
    return true;
}

#define LIFECYCLE "/_data_stream/{name}/_lifecycle"

ROUTE_LIST(stream_lifecycle_routes,
           {HTTP_GET, LIFECYCLE, get_lifecycles, BODY_NONE, STREAM_PARAMS " include_defaults",
            NEED_VIEW_LIFECYCLE},
           {HTTP_PUT, LIFECYCLE, alter_lifecycles, BODY_OPTIONAL, STREAM_PARAMS,
            NEED_MANAGE_STREAM_LIFECYCLE},
           {HTTP_DELETE, LIFECYCLE, alter_lifecycles, BODY_NONE, STREAM_PARAMS,
            NEED_MANAGE_STREAM_LIFECYCLE},
           {HTTP_GET, "/{index}/_lifecycle/explain", explain, BODY_NONE,
            "include_defaults master_timeout", NEED_VIEW_LIFECYCLE},
           {HTTP_GET, "/_lifecycle/stats", get_stats, BODY_NONE, "", NEED_MONITOR});
