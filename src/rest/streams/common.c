#include "rest/streams/common.h"
#include "node/node.h"
#include "json/compose.h"
#include "json/settings.h"

bool stream_selection_read(const RestCall *call, IndexSelection *selection, Error *err)
{
    *selection = (IndexSelection){rest_param_list(call, "name"), INDICES_OPTIONS_METADATA(0)};
    return rest_param_indices_options(call, &selection->options, err);
}

bool put_streams(RestCall *call, const ClusterState *state, DataStreams streams, StreamWriter write,
                 Error *err)
{
    json_put_array(&call->out, "data_streams");
    VEC_FOR_EACH(stream, &streams) {
        json_begin_object(&call->out);
        json_put_string(&call->out, "name", (*stream)->name);
        if (!write(call, state, *stream, err))
            return false;
        json_end_object(&call->out);
    }
    json_end_array(&call->out);
    return true;
}

bool put_named_streams(RestCall *call, StreamWriter write, Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    IndexSelection selection;
    DataStreams streams;
    return stream_selection_read(call, &selection, err) &&
           resolve_streams(state, selection.expressions, selection.options, call->arena, &streams,
                           err) &&
           put_streams(call, state, streams, write, err);
}

bool reply_named_streams(RestCall *call, StreamWriter write, Error *err)
{
    json_begin_object(&call->out);
    bool ok = put_named_streams(call, write, err);
    json_end_object(&call->out);
    return ok;
}

bool alter_named_streams(RestCall *call, StreamPart part, DataStreams *altered, Error *err)
{
    StreamUpdate update = {.part = part};
    IndexSelection selection;
    return (call->request->method == HTTP_DELETE || (update.value = rest_body(call, err))) &&
           stream_selection_read(call, &selection, err) &&
           rest_param_bool(call, "dry_run", &update.dry_run, err) &&
           node_alter_streams(call->node, selection, update, call->arena, altered, err);
}

bool put_stream_lifecycle(RestCall *call, const DataStream *stream, Error *err)
{
    LifecycleView view = {.with_retention = true};
    const Json *lifecycle = stream->lifecycle;
    if (!rest_param_bool(call, "include_defaults", &view.with_rollover, err) ||
        !lifecycle_describe(call->node, &lifecycle, view, call->arena, err))
        return false;
    json_put_value(&call->out, "lifecycle", lifecycle);
    return true;
}

bool put_stream_settings(RestCall *call, const DataStream *stream, Error *err)
{
    Settings settings = {0};
    if (stream->settings && !json_read_settings(stream->settings, call->arena, &settings, err))
        return false;
    json_key(&call->out, "settings");
    json_settings(&call->out, &settings, false);
    return true;
}

void put_stream_mappings(RestCall *call, const DataStream *stream)
{
    json_key(&call->out, "mappings");
    json_raw(&call->out, stream->mappings ? stream->mappings->text : STR("{}"));
}
