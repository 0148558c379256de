#include "agg/tuples/page.h"
#include "base/hash.h"
#include <stdlib.h>

enum { FIRST_SLOT_BITS = 10, SLOTS_PER_TUPLE = 4, SPARE_TUPLES = 16 };

static bool index_tuples(CellPage *page, Error *err)
{
    while ((page->counts.len + 1) * SLOTS_PER_TUPLE > (size_t)1 << page->slot_bits)
        page->slot_bits++;
    page->slots.len = (size_t)1 << page->slot_bits;
    if (!agg_reserve(page->arena, &page->slots, page->slots.len, err))
        return false;
    memset(page->slots.items, 0, page->slots.len * sizeof(uint32_t));
    for (uint32_t i = 0; i < page->counts.len; i++)
        *cell_page_slot(page, page->cells.items + i * page->width, page->width) = i + 1;
    return true;
}

bool cell_page_reset(CellPage *page, size_t width, size_t size, Arena *arena, Error *err)
{
    page->arena = arena;
    page->width = width;
    page->size = size;
    page->seed = hash_table_seed() | 1;
    page->slot_bits = FIRST_SLOT_BITS;
    page->counts.len = 0;
    for (size_t i = 0; i < width; i++) {
        page->lower[i] = -CELL_LIMIT;
        page->upper[i] = CELL_LIMIT;
    }
    return index_tuples(page, err);
}

static int compare_tuples(const void *a, const void *b, void *width)
{
    return cells_compare(a, b, *(size_t *)width);
}

bool cell_page_cut(CellPage *page, Error *err)
{
    size_t width = page->width, bytes = width * sizeof(Cell), len = page->counts.len;
    if (len == 0)
        return true;
    if (!agg_reserve(page->arena, &page->sorting, len * (width + 1), err))
        return false;
    /* A row is a tuple and its count. */
    Cell *rows = page->sorting.items;
    for (size_t i = 0; i < len; i++) {
        memcpy(rows + i * (width + 1), page->cells.items + i * width, bytes);
        rows[i * (width + 1) + width] = page->counts.items[i];
    }
    qsort_r(rows, len, bytes + sizeof(Cell), compare_tuples, &page->width);
    page->counts.len = MIN(len, page->size);
    for (size_t i = 0; i < page->counts.len; i++) {
        memcpy(page->cells.items + i * width, rows + i * (width + 1), bytes);
        page->counts.items[i] = (uint32_t)rows[i * (width + 1) + width];
    }
    if (len >= page->size)
        memcpy(page->upper, page->cells.items + (page->size - 1) * width, bytes);
    return index_tuples(page, err);
}

bool cell_page_add(CellPage *page, const Cell *tuple, uint32_t count, Error *err)
{
    if (page->counts.len >= 2 * page->size + SPARE_TUPLES && !cell_page_cut(page, err))
        return false;
    size_t width = page->width, len = page->counts.len;
    if (!agg_reserve(page->arena, &page->cells, (len + 1) * width, err) ||
        !agg_reserve(page->arena, &page->counts, len + 1, err))
        return false;
    memcpy(page->cells.items + len * width, tuple, width * sizeof(Cell));
    page->counts.items[page->counts.len++] = count;
    if (page->counts.len * SLOTS_PER_TUPLE > page->slots.len)
        return index_tuples(page, err);
    *cell_page_slot(page, tuple, width) = (uint32_t)page->counts.len;
    return true;
}
