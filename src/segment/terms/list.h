/* One term's postings, a block at a time. For `run`, see packing.h.
 *
 * Blocks end where windows end, so each window is answered from one block. A window with 128 or
 * more documents is a block of its own, a bitset. Other windows share a block until it has 128.
 *
 *   short list = docs, [freqs], [positions]                           (fewer than 128 documents)
 *   long list  = [positions of each block], block*, skip, u32 blocks, u32 size of the skip data
 *
 *   block      = varint count << 2 | BLOCK_FLAGS, bitset or docs, [freqs],
 *                [varint offset of its positions in the list, varint their size]
 *   bitset     = 128 bytes; nothing when the count is 1,024
 *   docs       = varint first, run of (gap - 1). `first` counts from the first window that no
 *                earlier block covers.
 *   freqs      = run of (frequency - 1); left out when all are 1
 *   positions  = see positions.h
 *   skip       = u32 last window of each block, u32 end of each block,
 *                [u32 end of each block's impacts, the impacts]
 *   impact     = u8 norm, varint frequency
 *
 * For example, documents 3, 4 and 9 without frequencies are the three bytes 3, 3 (the width), and
 * 0 | 4 << 3. */
#pragma once
#include "segment/terms/positions.h"
#include "segment/terms/postings.h"

enum {
    LIST_BLOCK_DOCS = 128,
    LIST_SPARSE_MAX = 2 * LIST_BLOCK_DOCS - 2,
    LIST_FOOTER_SIZE = 8,
    LIST_IMPACTS_MAX = 32,
};

enum { BLOCK_DENSE = 1, BLOCK_HAS_FREQS = 2, BLOCK_FLAG_BITS = 2 };

typedef enum BlockState { BLOCK_FOUND, BLOCK_LOADED, BLOCK_WITH_FREQS } BlockState;

/* A damaged list marks its file, and has no further blocks. */
typedef struct List {
    /* The present block covers these windows; none before the first seek. */
    uint32_t first_window, last_window;
    uint32_t block;
    BlockState state;

    /* From BLOCK_LOADED on. */
    uint32_t count;
    bool has_freqs;
    const uint8_t *bitset; /* NULL when the documents are in `docs`. */
    /* Indexes in `docs`, for the list's user. Loading resets them. */
    uint32_t read_start, read_end;
    WireReader rest;
    Run freqs; /* From BLOCK_WITH_FREQS on. */

    const Terms *terms;
    TermInfo info;
    bool started;
    uint32_t block_count;
    const LooseU32 *last_windows, *block_ends, *impact_ends;
    Str impacts;
    uint64_t blocks_at;

    uint32_t docs[LIST_SPARSE_MAX + UNPACK_SLACK]; /* Followed by NO_DOC, UNPACK_SLACK times. */
} List;

static inline void list_open(List *list, const Terms *terms, const TermInfo *info)
{
    list->terms = terms;
    list->info = *info;
    list->started = false;
    list->first_window = 1;
    list->last_window = 0;
}

static inline bool list_is_short(const List *list)
{
    return list->info.doc_freq < LIST_BLOCK_DOCS;
}

bool list_find_block(List *list, uint32_t window);
bool list_read_block(List *list);
/* Returns false, having marked the file. */
bool list_fail(List *list);

/* Moves to the block that covers `window`, by skip data. False past the last block. */
static inline bool list_seek(List *list, uint32_t window)
{
    return (list->first_window <= window && window <= list->last_window) ||
           list_find_block(list, window);
}

/* The same, and makes the block's documents available. */
static inline bool list_load(List *list, uint32_t window)
{
    return list_seek(list, window) && (list->state != BLOCK_FOUND || list_read_block(list));
}

/* These three need a loaded block. */
bool list_open_freqs(List *list);
/* starts[i] becomes the index of document i's first position, up to starts[count]. */
bool list_open_positions(List *list, uint32_t *starts, Positions *positions);
/* Writes the block's documents to `docs`, which has room for WINDOW_OFFSETS_MAX. */
void list_copy_docs(const List *list, uint32_t *docs);

/* Of the present block. */
uint32_t list_impacts(List *list, Impact impacts[LIST_IMPACTS_MAX]);
