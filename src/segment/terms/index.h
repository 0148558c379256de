/* A field's dictionary: term blocks (term_block.h) between the lists they point to (list.h), then
 *
 *   index      = u64 key of each block, u64 place of each block, the prefix common to all terms
 *   key        = term_key of the block's first term, past that prefix
 *   place      = offset << 24 | size
 *   filter     = see filter.h; only on some fields
 *   descriptor = varints: count, doc_count, total_tokens, detail, has_impacts, stored_bytes,
 *                postings_bytes, positions_bytes, max_len, prefix_len, filter_blocks,
 *                offset of the index
 *
 * Every block but the last is full, so an ordinal names its block. A term is found by a binary
 * search over the keys alone, unless several blocks have its key. */
#pragma once
#include "segment/terms/term_block.h"

enum { PLACE_SIZE_BITS = 24, INDEX_ENTRY_SIZE = 16 };

static inline uint32_t index_block_count(const Terms *terms)
{
    return (uint32_t)DIV_CEIL((uint64_t)terms->count, BLOCK_TERMS);
}
