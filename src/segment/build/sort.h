/* The sorts that invert a field. */
#pragma once
#include "base/str.h"

typedef struct SortItem {
    uint64_t key;
    uint32_t value;
    uint32_t mark; /* For sort_terms. */
} SortItem;

/* By key, and stable. `scratch` is as long as `items`. */
void sort_items(SortItem *items, SortItem *scratch, size_t count);

/* Term i is text[ends[i - 1]..ends[i]), and 8 readable bytes follow the text. Returns items, which
 * the caller frees, whose values are the terms' numbers in byte order. An item's mark is 1 if its
 * term equals the one before. */
SortItem *sort_terms(const char *text, const size_t *ends, uint32_t count);
