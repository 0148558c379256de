/* The documents of a segment that are not deleted. Shared by reference count, and never changed
 * once shared: a deletion makes a copy. NULL stands for all documents. */
#pragma once
#include "codec/window.h"
#include <stdatomic.h>

typedef struct LiveDocs {
    _Atomic uint32_t references;
    uint32_t count;
    WindowBits windows[];
} LiveDocs;

/* An unshared copy of `original`, which may be NULL. */
LiveDocs *live_docs_copy(const LiveDocs *original, uint32_t doc_count);
/* From the bytes of `windows`. NULL if they do not fit `doc_count`. */
LiveDocs *live_docs_load(Str bytes, uint32_t doc_count);
Str live_docs_bytes(const LiveDocs *live, uint32_t doc_count);
LiveDocs *live_docs_retain(LiveDocs *live);
void live_docs_release(LiveDocs *live);

static inline void live_docs_remove(LiveDocs *live, uint32_t doc)
{
    WindowBits *window = &live->windows[window_of(doc)];
    live->count -= window_has(window, window_offset(doc));
    window_remove(window, window_offset(doc));
}
