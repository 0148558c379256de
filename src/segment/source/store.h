/* The stored form of a segment's sources.
 *
 *   sources = block*, dictionary, list, signposts                            (little-endian)
 *   block   = a zstd frame, less its magic number, of documents, each followed by a zero byte
 *   list    = (varint documents, varint bytes) of each block
 *
 * A document that holds a zero byte has a block to itself. The signpost of every 128th document
 * leads to its block in the list, which is walked from there. The dictionary is empty in a small
 * segment; otherwise every block uses it. It is one of the two that codec.h describes. */
#pragma once
#include "segment/source/compress.h"
#include "segment/source/source.h"

enum { SIGNPOST_DOCS = 128 };

typedef struct Signpost {
    uint64_t block_offset; /* From the first block. */
    uint32_t list_offset;
    uint32_t first_doc;
} Signpost;

struct SourceStore {
    const SegmentFile *file;
    uint32_t doc_count;
    uint64_t blocks_offset, dictionary_offset, list_offset, signposts_offset;
    _Atomic(SourceDictionary *) dictionary; /* Set on first use. */
    const Column *slots;                    /* NULL unless permuted. Blocks know slots only. */
};

typedef struct SourceBlock {
    uint32_t first_doc;
    uint32_t doc_count;
    Str frame;
} SourceBlock;

/* Both fail on damage, and mark the file. The dictionary is borrowed, and NULL if there is none. */
bool source_store_dictionary(const SourceStore *store, SourceDictionary **dictionary, Error *err);
bool source_store_block(const SourceStore *store, uint32_t doc, SourceBlock *block, Error *err);
bool source_read_slot(SourceReader *reader, const SourceStore *store, uint32_t slot, Str *source,
                      Error *err);
