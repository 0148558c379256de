/* Joins the pages of bucket tables by key: how many documents each key has, and in which buckets.
 */
#pragma once
#include "agg/buckets/table.h"

/* Translates one segment's ordinals into keys that all segments share. Both arrays ascend. An
 * ordinal that is not listed is left out. */
typedef struct KeyMap {
    size_t len;
    const int64_t *from;
    int64_t *to;
} KeyMap;

typedef struct PageRef {
    const BucketTable *table;
    const BucketPage *page;
    uint32_t run;
} PageRef;

typedef VEC(PageRef) PageRefs;

/* Appends the pages that the slots own in the tables of `agg`. */
bool pages_of_slots(AggRun *const *runs, const Agg *agg, AggSlots slots, Arena *arena,
                    PageRefs *pages, Error *err);

typedef struct KeyCounts {
    size_t len;
    int64_t first_key;
    const int64_t *keys;    /* Ascending. NULL when they are first_key and its successors. */
    const uint32_t *counts; /* 0 stands for an absent key. */
    uint64_t total;         /* Includes what the maps left out. */

    PageRefs pages;
    const KeyMap *maps;
    /* With `keys`: key i's buckets are cells[starts[i] .. starts[i + 1]). */
    const KeyedItem *cells;
    const uint32_t *starts;
    AggSlot *slots;
} KeyCounts;

/* `maps`, if not NULL, has one for each segment. `lookups` says for about how many keys at most
 * key_counts_slots will be called. */
bool key_counts_join(KeyCounts *counts, PageRefs pages, const KeyMap *maps, size_t lookups,
                     Arena *arena, Error *err);

static inline int64_t key_counts_key(const KeyCounts *counts, size_t index)
{
    return counts->keys ? counts->keys[index] : counts->first_key + (int64_t)index;
}

/* How many keys have more than `floor` documents. */
size_t key_counts_above(const KeyCounts *counts, uint32_t floor);
/* The key's count, which may be 0, and if not its index. */
uint32_t key_counts_find(const KeyCounts *counts, int64_t key, size_t *index);
/* The buckets that hold the key's documents. Valid until the next call. */
AggSlots key_counts_slots(const KeyCounts *counts, size_t index);
