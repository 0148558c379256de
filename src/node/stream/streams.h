/* Creating, growing, altering and deleting data streams. */
#pragma once
#include "cluster/stream/backing.h"
#include "node/admin/alter.h"

typedef struct Change Change;

/* A stream as its template describes it, with no index yet. */
bool change_start_stream(Change *change, Str name, DataStream *stream, Error *err);
/* Adds the next write index to the change and to `stream`, or with `past` an index for that span.
 * The caller puts the stream. NULL on failure. */
IndexMeta *change_grow_stream(Change *change, DataStream *stream, const TimeSpan *past, Error *err);
bool change_create_stream(Change *change, Str name, Error *err);

/* Refuses the write index of a stream. */
bool index_check_deletable(const ClusterState *state, const IndexMeta *meta, Error *err);
/* Takes the index at `position` out of `stream`, and remembers the time that it covered. */
void stream_forget_index(DataStream *stream, size_t position, Arena *arena);
/* Deletes any index but such a write index, and commits. */
bool change_delete_index(Change *change, const IndexMeta *meta, Error *err);

bool node_create_stream(Node *node, Str name, Error *err);
bool node_delete_streams(Node *node, IndexSelection selection, Error *err);

typedef enum StreamPart { PART_LIFECYCLE, PART_OPTIONS, PART_SETTINGS, PART_MAPPINGS } StreamPart;

typedef struct StreamUpdate {
    StreamPart part;
    const Json *value; /* NULL removes it. Settings are merged; the others are replaced. */
    bool dry_run;
} StreamUpdate;

/* Changes all or none. `altered` is how they are afterwards, held by `arena`. */
bool node_alter_streams(Node *node, IndexSelection selection, StreamUpdate update, Arena *arena,
                        DataStreams *altered, Error *err);
/* Whether a stream's setting also changes on the indices that it has. */
bool stream_setting_reaches_indices(Str name);
