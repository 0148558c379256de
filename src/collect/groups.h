/* For `collapse`: the best row seen of each group. A row is `width` int64s, of which the last is
 * its group. */
#pragma once
#include "base/arena.h"

typedef struct Groups {
    Arena *arena;
    size_t width;
    int64_t *rows;
    size_t len;
    uint32_t *slots; /* A row's number plus one. */
    size_t slot_count;
} Groups;

/* The row of `group`. It is left for the caller to fill if it `is_new`. */
int64_t *groups_row(Groups *groups, int64_t group, bool *is_new);
void groups_clear(Groups *groups);
