/* Picks one window's documents out of a sparse block. */
#pragma once
#include "codec/window.h"

typedef struct Selected {
    uint32_t count;
    uint32_t end; /* The index of the first document after the window. */
} Selected;

/* Lists those of `docs` from `start` on that are in the window and in `wanted`, with their indexes.
 * `docs` ascend and are followed by NO_DOC 16 times; docs[start] is not before the window. Both
 * outputs may be overshot by 16. */
Selected select_docs(const uint32_t *docs, uint32_t start, uint32_t window,
                     const WindowBits *wanted, uint16_t *offsets, uint32_t *indexes);
