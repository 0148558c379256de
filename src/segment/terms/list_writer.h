/* Writes the lists that list.h describes, one after another. Positions go to the file as they come;
 * the much smaller blocks of one list are held until it ends. */
#pragma once
#include "base/vec.h"
#include "segment/terms/list.h"

/* Some of a term's documents, ascending. */
typedef struct PostingsChunk {
    uint32_t count;
    const uint32_t *docs;
    const uint32_t *freqs; /* Read only if the field keeps them; and so are: */
    const uint32_t *gaps;  /* For each document its first position, then the steps to the others. */
} PostingsChunk;

/* Starts zeroed, but for `out`. */
typedef struct ListWriter {
    SegmentWriter *out;
    PostingsDetail detail;
    const uint8_t *norms; /* By document; NULL if all are one token long. */
    uint64_t positions_bytes;

    /* The rest is private. */
    TermInfo info;
    uint32_t first_window;   /* The first that no block covers. */
    uint32_t pending;        /* Documents that are in no block yet. */
    uint32_t open_window_at; /* The index of the first of them in the latest window. */
    uint32_t docs[LIST_BLOCK_DOCS + WINDOW_DOCS];
    uint32_t freqs[LIST_BLOCK_DOCS + WINDOW_DOCS];
    VEC(uint32_t) gaps;
    Buf blocks, positions, last_windows, block_ends, impact_ends, impacts;
} ListWriter;

static inline bool list_writer_has_impacts(const ListWriter *writer)
{
    return writer->norms || writer->detail >= POSTINGS_FREQS;
}

void list_writer_add(ListWriter *writer, PostingsChunk chunk);
/* Ends the list and starts the next. The doc_freq is 0 if nothing was added. */
TermInfo list_writer_finish(ListWriter *writer);
void list_writer_free(ListWriter *writer);
