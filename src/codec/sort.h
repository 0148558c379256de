/* Stable radix sorts of keys. Only the bits in which the keys differ cost a pass. */
#pragma once
#include "base/compiler.h"

/* Orders by `key >> shift`. `scratch` holds `count` keys. */
void sort_keys(int64_t *keys, size_t count, unsigned shift, int64_t *scratch);

typedef struct KeyedItem {
    int64_t key;
    uint64_t item;
} KeyedItem;

/* The same of items. */
void sort_keyed_items(KeyedItem *items, size_t count, unsigned shift, KeyedItem *scratch);

/* The number of the ascending `keys` that are below `key`. */
static inline size_t sorted_keys_below(const int64_t *keys, size_t count, int64_t key)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += keys[low + count / 2 - 1] < key ? count / 2 : 0;
    return low + (count && keys[low] < key);
}

static inline bool sorted_keys_find(const int64_t *keys, size_t count, int64_t key, size_t *at)
{
    *at = sorted_keys_below(keys, count, key);
    return *at < count && keys[*at] == key;
}

/* sorted_keys_below, of items. */
static inline size_t sorted_items_below(const KeyedItem *items, size_t count, int64_t key)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += items[low + count / 2 - 1].key < key ? count / 2 : 0;
    return low + (count && items[low].key < key);
}
