/* Compresses sources, for a write buffer or a merge. */
#pragma once
#include "segment/source/codec.h"

typedef struct SourceWriter SourceWriter;

/* With a NULL `out`, blocks are compressed as they fill and held until finish. Otherwise they go
 * straight to `out`, to which nothing else may append meanwhile. */
SourceWriter *source_writer_create(SourceCodec *codec, SegmentWriter *out);
/* Before anything is added, if the codec has a dense dictionary. Since that is slow, adding a store
 * fails with ERR_CANCELLED soon after `cancelled`, which may be NULL, is set. */
void source_writer_make_dense(SourceWriter *writer, const _Atomic bool *cancelled);
void source_writer_add(SourceWriter *writer, Str source);
/* Adds the slots of `store` in `live` (a WindowBits for each window; NULL for all). Blocks
 * that are wholly live and share the writer's dictionary are copied as they are. */
bool source_writer_add_store(SourceWriter *writer, const SourceStore *store, const WindowBits *live,
                             Error *err);
size_t source_writer_memory(const SourceWriter *writer);
/* Appends what source_store_open reads to `descriptor`. With held blocks it may be repeated. */
void source_writer_finish(SourceWriter *writer, SegmentWriter *out, Buf *descriptor);
void source_writer_free(SourceWriter *writer);
