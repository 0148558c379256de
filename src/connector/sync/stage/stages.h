/* The body of each kind of thread. It returns when its input ends, or false to stop the sync. */
#pragma once
#include "connector/sync/stage/state.h"

bool stage_list(Sync *sync, Error *err);
bool stage_compare(Sync *sync, Error *err);
bool stage_read(Sync *sync, Error *err);
bool stage_write(Sync *sync, Error *err);
/* On the caller's thread, once the others have ended. */
bool stage_sweep(Sync *sync, Error *err);

/* Stands in for the source when its identities are what is listed. It only describes. */
extern const SourceType identity_source_type;

/* Copies drafts of `batch` into the parcel that is being packed, which takes over their `weight`.
 * False once the sync has stopped. */
bool parcel_add(Sync *sync, const Batch *batch, const Draft *drafts, size_t count, size_t weight);
/* Sends that parcel on: at once if it is the `last`, or else if it has waited for long. */
void parcel_flush(Sync *sync, bool last);

/* Writes documents one after another, each after a `document_open`. Starts zeroed. */
typedef struct DocumentWriter {
    JsonWriter out;
    Buf timestamp;
    int64_t timestamp_millis;
} DocumentWriter;

/* Opens an object, with `id`, `_timestamp` and what the source describes. */
bool document_open(const Sync *sync, DocumentWriter *writer, const SourceItem *item, Str id,
                   Arena *scratch, Error *err);
void document_writer_free(DocumentWriter *writer);
