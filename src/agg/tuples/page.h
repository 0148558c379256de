/* The first tuples of cells after a lower bound, with their counts. It holds about twice as many as
 * it keeps; whenever it is cut back, the last one kept becomes the upper bound. */
#pragma once
#include "agg/tuples/source.h"

typedef struct CellPage {
    Arena *arena;
    size_t width, size;
    Cell lower[TUPLE_PARTS_MAX], upper[TUPLE_PARTS_MAX]; /* Only the upper is included. */
    VEC(Cell) cells;
    VEC(uint32_t) counts; /* Its length is the number of tuples. */
    VEC(uint32_t) slots;  /* A tuple's number plus one. */
    unsigned slot_bits;
    uint64_t seed;
    VEC(Cell) sorting;
} CellPage;

/* Empties it, and opens the bounds. */
bool cell_page_reset(CellPage *page, size_t width, size_t size, Arena *arena, Error *err);
/* Of a tuple that it lacks. A full page is cut first, which changes the numbers. */
bool cell_page_add(CellPage *page, const Cell *tuple, uint32_t count, Error *err);
/* Sorts the tuples, and keeps the first `size`. */
bool cell_page_cut(CellPage *page, Error *err);

static inline int cells_compare(const Cell *a, const Cell *b, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    }
    return 0;
}

static inline uint32_t *cell_page_slot(const CellPage *page, const Cell *tuple, size_t width)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++)
        hash = (hash ^ hash >> 32 ^ (uint64_t)tuple[i]) * page->seed;
    size_t at = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL >> (64 - page->slot_bits);
    uint32_t *slots = page->slots.items;
    while (slots[at] && cells_compare(page->cells.items + (slots[at] - 1) * width, tuple, width))
        at = (at + 1) & (page->slots.len - 1);
    return &slots[at];
}

/* The tuple's count, or NULL. `width` is the page's, and faster as a constant. */
static inline uint32_t *cell_page_find(const CellPage *page, const Cell *tuple, size_t width)
{
    uint32_t number = *cell_page_slot(page, tuple, width);
    return number ? &page->counts.items[number - 1] : NULL;
}
