/* A data stream: one name for a row of hidden backing indices, to which documents are only added.
 *
 * It is stored as a definition that lists its indices by name and id. One that no longer exists is
 * passed over, and a stream with none does not exist, so deleting needs no room on the disk. */
#pragma once
#include "cluster/state.h"

#define STREAM_TIMESTAMP "@timestamp"

/* Milliseconds since 1970, from `start` up to but without `end`. */
typedef struct TimeSpan {
    int64_t start, end;
} TimeSpan;

typedef VEC(TimeSpan) TimeSpans;

/* It points into the state that it was read from. */
typedef struct DataStream {
    Str name;
    int64_t generation;
    bool hidden, allow_custom_routing, rollover_on_write;
    /* Each may be NULL. `settings` and `mappings` are laid over those of its template. */
    const Json *meta, *lifecycle, *options, *settings, *mappings;
    Aliases aliases;
    IndexMetaList indices; /* The last is the write index. */
    TimeSpans deleted;     /* What its deleted time-series indices covered. */
} DataStream;

typedef VEC(const DataStream *) DataStreams;

/* False if it has no index. */
bool stream_decode(const ClusterState *state, const Definition *definition, Arena *arena,
                   DataStream *stream);
void stream_encode(const DataStream *stream, JsonWriter *out);
/* One whose lists may be changed. */
DataStream stream_copy(const DataStream *stream, Arena *arena);

static inline const IndexMeta *stream_write_index(const DataStream *stream)
{
    return stream->indices.items[stream->indices.len - 1];
}

/* Its place among the stream's indices, or SIZE_MAX. */
size_t stream_position(const DataStream *stream, Str index);
void stream_prepend(DataStream *stream, const IndexMeta *index, Arena *arena);
void stream_remove(DataStream *stream, size_t position);
/* Adds to `deleted`, joining neighbours. */
void stream_note_deleted(DataStream *stream, TimeSpan span, Arena *arena);

/* What a time-series index covers. False for any other. */
bool index_time_span(const IndexMeta *meta, TimeSpan *span);
/* Refuses if `index` shares an instant with another index of the stream. */
bool stream_check_span(const DataStream *stream, const IndexMeta *index, Error *err);
/* In ISO 8601. */
Str stream_time_text(int64_t millis, Arena *arena);
