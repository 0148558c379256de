/* The documents of one term, read a window at a time. A cursor serves one thread. Windows may come
 * in any order, and are fastest ascending. */
#pragma once
#include "codec/window.h"
#include "segment/terms/terms.h"

typedef struct Postings Postings;

Postings *postings_create(Arena *arena);
/* May be called again, for another term. Decodes nothing yet. */
void postings_open(Postings *postings, const Terms *terms, const TermInfo *info);

/* The first window at or after `from` that may hold a document, or NO_WINDOW. It goes by skip data
 * where it can, so the window may turn out empty. */
uint32_t postings_next_window(Postings *postings, uint32_t from);
/* Adds the window's documents to `docs`. */
void postings_add_window(Postings *postings, uint32_t window, WindowBits *docs);
/* Narrows `docs` to the term's, without decoding blocks that hold none of them. */
void postings_keep_window(Postings *postings, uint32_t window, WindowBits *docs);
/* Lists the term's documents among `wanted` (NULL for all) with their frequencies. */
uint32_t postings_read_window(Postings *postings, uint32_t window, const WindowBits *wanted,
                              uint16_t offsets[WINDOW_OFFSETS_MAX],
                              uint32_t freqs[WINDOW_OFFSETS_MAX]);
/* Lists the documents from window `from` to the end of its block, and sets `end` to the window
 * after that, or to NO_WINDOW past the last block. A dense block, all in its last window, lists
 * none. */
enum { POSTINGS_LISTED_MAX = 256 };
uint32_t postings_list_block(Postings *postings, uint32_t from, uint32_t docs[POSTINGS_LISTED_MAX],
                             uint32_t *end);
/* Adds all the term's documents to a set with a WindowBits for each window. Uses up the cursor. */
void postings_add_all(Postings *postings, WindowBits *docs);
/* The term's last document in `live` (a WindowBits for each window; NULL for all), or NO_DOC.
 * Allocates nothing. */
uint32_t postings_last_live(const Terms *terms, const TermInfo *info, const WindowBits *live);

/* The ascending positions in `doc`, which must have the term. Within a window, documents must be
 * asked for in order. The result is valid until the next call. */
const uint32_t *postings_positions(Postings *postings, uint32_t doc, uint32_t *count);

/* A frequency and a norm. For each document some impact has a frequency at least as high and a
 * norm at least as low, so the best impact's score bounds the documents' scores. */
typedef struct Impact {
    uint32_t freq;
    uint8_t norm;
} Impact;

/* The impacts that cover the window, from skip data alone; none once past the last document. They
 * hold for every window up to `last_window` too. Valid until the next call. */
const Impact *postings_impacts(Postings *postings, uint32_t window, uint32_t *count,
                               uint32_t *last_window);
