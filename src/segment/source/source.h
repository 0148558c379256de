/* The documents as they were sent, in small zstd blocks that share a dictionary. */
#pragma once
#include "base/arena.h"
#include "codec/window.h"
#include "codec/wire.h"
#include "segment/column/column.h"

typedef struct SourceStore SourceStore;

SourceStore *source_store_open(const SegmentFile *file, uint32_t slot_count,
                               WireReader *descriptor);
void source_store_close(SourceStore *store);
uint64_t source_store_bytes(const SourceStore *store);

/* Sources lie in slots, in the order of their arrival. A sorted segment says which slot each
 * document has; otherwise it is the document's number. In a time series only documents with a
 * residue have one, and the others read as empty. */
uint32_t source_store_slot_count(const SourceStore *store);
void source_store_permute(SourceStore *store, const Column *slots);
bool source_store_is_permuted(const SourceStore *store);
/* The slot of every document, or NO_DOC. */
void source_store_slots(const SourceStore *store, ColumnReader *reader, uint32_t doc_count,
                        uint32_t *slots);

/* Finding a document's data takes three loads, each of which needs the one before. Taking each step
 * for many documents in turn lets their cache misses overlap. */
typedef enum PrefetchStep { PREFETCH_TABLE, PREFETCH_PLACE, PREFETCH_DATA } PrefetchStep;

void source_prefetch(const SourceStore *store, uint32_t doc, PrefetchStep step);

/* Serves one thread, for any segments. It keeps its last block, and goes with the arena. */
typedef struct SourceReader SourceReader;

SourceReader *source_reader_create(Arena *arena);
/* `source` is padded for json_parse_padded, and valid until the reader's next call. */
bool source_read(SourceReader *reader, const SourceStore *store, uint32_t doc, Str *source,
                 Error *err);
