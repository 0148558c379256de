#include "shard/live_docs.h"
#include "base/memory.h"

static size_t bitset_size(uint32_t doc_count)
{
    return window_count(doc_count) * sizeof(WindowBits);
}

LiveDocs *live_docs_copy(const LiveDocs *original, uint32_t doc_count)
{
    LiveDocs *live = memory_alloc(sizeof *live + bitset_size(doc_count));
    atomic_init(&live->references, 1);
    live->count = original ? original->count : doc_count;
    if (original)
        memcpy(live->windows, original->windows, bitset_size(doc_count));
    else
        for (uint32_t window = 0; window < window_count(doc_count); window++)
            window_fill(&live->windows[window], doc_count - window_base(window));
    return live;
}

LiveDocs *live_docs_load(Str bytes, uint32_t doc_count)
{
    if (bytes.len != bitset_size(doc_count))
        return NULL;
    LiveDocs *live = live_docs_copy(NULL, doc_count);
    live->count = 0;
    for (uint32_t window = 0; window < window_count(doc_count); window++) {
        WindowBits stored;
        memcpy(&stored, bytes.ptr + window * sizeof stored, sizeof stored);
        window_and(&live->windows[window], &stored);
        live->count += window_population(&live->windows[window]);
    }
    return live;
}

Str live_docs_bytes(const LiveDocs *live, uint32_t doc_count)
{
    return live ? (Str){(const char *)live->windows, bitset_size(doc_count)} : STR_NONE;
}

LiveDocs *live_docs_retain(LiveDocs *live)
{
    if (live)
        atomic_fetch_add(&live->references, 1);
    return live;
}

void live_docs_release(LiveDocs *live)
{
    if (live && atomic_fetch_sub(&live->references, 1) == 1)
        free(live);
}
