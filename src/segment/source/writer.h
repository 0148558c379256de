/* Compresses sources, for a write buffer or a merge. */
#pragma once
#include "segment/source/source.h"

/* An index's dictionary, shared by its shards and threads. It trains itself from the first
 * documents that pass through it. */
typedef struct SourceCodec SourceCodec;

SourceCodec *source_codec_create(void);
void source_codec_free(SourceCodec *codec);
/* Takes over the dictionary of a reopened segment, if the codec has none yet. */
void source_codec_adopt(SourceCodec *codec, const SourceStore *store);

typedef struct SourceWriter SourceWriter;

/* With a NULL `out`, blocks are compressed as they fill and held until finish. Otherwise they go
 * straight to `out`, to which nothing else may append meanwhile. */
SourceWriter *source_writer_create(SourceCodec *codec, SegmentWriter *out);
void source_writer_add(SourceWriter *writer, Str source);
/* Adds the slots of `store` in `live` (a WindowBits for each window; NULL for all). Blocks
 * that are wholly live and share the writer's dictionary are copied as they are. */
bool source_writer_add_store(SourceWriter *writer, const SourceStore *store, const WindowBits *live,
                             Error *err);
size_t source_writer_memory(const SourceWriter *writer);
/* Appends what source_store_open reads to `descriptor`. With held blocks it may be repeated. */
void source_writer_finish(SourceWriter *writer, SegmentWriter *out, Buf *descriptor);
void source_writer_free(SourceWriter *writer);
