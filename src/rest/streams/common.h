/* What the handlers of data streams share. */
#pragma once
#include "node/lifecycle/schedule.h"
#include "node/stream/streams.h"
#include "rest/call.h"

/* The parameter `name`, with `expand_wildcards`. */
bool stream_selection_read(const RestCall *call, IndexSelection *selection, Error *err);

/* The members of one stream, but for its name. */
typedef bool (*StreamWriter)(RestCall *call, const ClusterState *state, const DataStream *stream,
                             Error *err);

/* The member `data_streams`, for the streams that the request names. */
bool put_named_streams(RestCall *call, StreamWriter write, Error *err);
bool put_streams(RestCall *call, const ClusterState *state, DataStreams streams, StreamWriter write,
                 Error *err);
/* A reply with only that member. */
bool reply_named_streams(RestCall *call, StreamWriter write, Error *err);
/* Sets a part of the named streams to the body, or removes it for a DELETE. */
bool alter_named_streams(RestCall *call, StreamPart part, DataStreams *altered, Error *err);

/* The member `lifecycle`, if the stream has one. */
bool put_stream_lifecycle(RestCall *call, const DataStream *stream, Error *err);
/* The member `settings`: those that the stream lays over its template's. */
bool put_stream_settings(RestCall *call, const DataStream *stream, Error *err);
void put_stream_mappings(RestCall *call, const DataStream *stream);

#define STREAM_PARAMS "expand_wildcards " REST_TIMEOUT_PARAMS
