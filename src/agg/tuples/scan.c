#include "agg/tuples/scan.h"
#include "agg/values/weights.h"

/* Whether the cells so far equal those of each bound. */
typedef struct AtBounds {
    bool lower, upper;
} AtBounds;

static uint32_t keep_rows(RowCells rows, const DocBatch *docs, CellRange wanted, uint16_t *offsets)
{
    unsigned __int128 width = (unsigned __int128)(wanted.max - wanted.min);
    uint32_t kept = 0;
    for (uint32_t row = 0; !rows.starts && row < docs->count; row++) {
        offsets[kept] = docs->offsets[row];
        kept += (unsigned __int128)(rows.cells[row] - wanted.min) <= width;
    }
    for (uint32_t row = 0; rows.starts && row < docs->count; row++) {
        uint32_t from = rows.starts[row], end = rows.starts[row + 1];
        offsets[kept] = docs->offsets[row];
        kept += from < end && rows.cells[from] <= wanted.max && rows.cells[end - 1] >= wanted.min;
    }
    return kept;
}

/* Drops documents by the first source, and by each next one for as long as those before it can have
 * only one value. */
static bool narrow(CompositeCollector *collector, DocBatch *docs, Error *err)
{
    const CellPage *page = &collector->page;
    AtBounds at = {true, true};
    for (size_t i = 0; i < page->width && (at.lower || at.upper) && docs->count > 0; i++) {
        Collector *source = composite_source(collector, i);
        CellRange present = source_window(source, docs->window);
        CellRange wanted = {MAX(present.min, at.lower ? page->lower[i] : -CELL_LIMIT),
                            MIN(present.max, at.upper ? page->upper[i] : CELL_LIMIT)};
        if (wanted.min > wanted.max) {
            docs->count = 0;
        } else if (wanted.min > present.min || wanted.max < present.max) {
            RowCells rows;
            if (!source_read_cells(source, docs, &rows, err))
                return false;
            uint32_t kept = keep_rows(rows, docs, wanted, collector->offsets);
            *docs =
                (DocBatch){.window = docs->window, .count = kept, .offsets = collector->offsets};
        }
        at.lower &= wanted.max == page->lower[i];
        at.upper &= wanted.min == page->upper[i];
    }
    return true;
}

static bool note_found(CompositeCollector *collector, uint32_t row, uint32_t place, Error *err)
{
    Arena *arena = collector->page.arena;
    size_t len = collector->found_rows.len++;
    if (!agg_reserve(arena, &collector->found_rows, len + 1, err) ||
        !agg_reserve(arena, &collector->found_places, len + 1, err))
        return false;
    collector->found_rows.items[len] = row;
    collector->found_places.items[len] = place;
    return true;
}

static inline __attribute__((always_inline)) bool
take_tuple(CompositeCollector *collector, const Cell *tuple, size_t width, uint32_t row, Error *err)
{
    CellPage *page = &collector->page;
    uint32_t *count = cell_page_find(page, tuple, width);
    if (collector->replayed_len)
        return !count || note_found(collector, row, *count, err);
    uint32_t weight = collector->weights ? collector->weights[collector->row_offsets[row]] : 1;
    if (LIKELY(count)) {
        *count += weight;
        return true;
    }
    return cells_compare(tuple, page->upper, width) > 0 ||
           cells_compare(tuple, page->lower, width) <= 0 || cell_page_add(page, tuple, weight, err);
}

/* Tuples come in order, so a row with very many stops once it has passed the page. */
static bool take_combinations(CompositeCollector *collector, uint32_t row, size_t level,
                              bool *is_past, Error *err)
{
    const CellPage *page = &collector->page;
    if (level == page->width)
        return take_tuple(collector, collector->tuple, level, row, err);
    RowCells rows = collector->rows[level];
    uint32_t end = rows.starts ? rows.starts[row + 1] : row + 1;
    for (uint32_t i = rows.starts ? rows.starts[row] : row; i < end && !*is_past; i++) {
        collector->tuple[level] = rows.cells[i];
        *is_past = cells_compare(collector->tuple, page->upper, level + 1) > 0;
        if (!*is_past && cells_compare(collector->tuple, page->lower, level + 1) >= 0 &&
            !take_combinations(collector, row, level + 1, is_past, err))
            return false;
    }
    return true;
}

static bool has_every_source(const CompositeCollector *collector, uint32_t row)
{
    for (size_t i = 0; i < collector->page.width; i++) {
        const uint32_t *starts = collector->rows[i].starts;
        if (starts && starts[row] == starts[row + 1])
            return false;
    }
    return true;
}

static inline __attribute__((always_inline)) bool
take_single(CompositeCollector *collector, uint32_t count, size_t width, Error *err)
{
    /* Where values follow the documents' order, starting at the better end saves cutting. */
    const Cell *first = collector->rows[0].cells;
    bool backwards = !collector->replayed_len && first[count - 1] < first[0];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = backwards ? count - 1 - i : i;
        Cell tuple[TUPLE_PARTS_MAX];
        for (size_t part = 0; part < width; part++)
            tuple[part] = collector->rows[part].cells[row];
        if (!take_tuple(collector, tuple, width, row, err))
            return false;
    }
    return true;
}

static bool take_rows(CompositeCollector *collector, const DocBatch *docs, Error *err)
{
    size_t width = collector->page.width;
    bool one_each = true;
    for (size_t i = 0; i < width; i++) {
        if (!source_read_cells(composite_source(collector, i), docs, &collector->rows[i], err))
            return false;
        one_each &= !collector->rows[i].starts;
    }
    if (one_each && width == 1)
        return take_single(collector, docs->count, 1, err);
    if (one_each && width == 2)
        return take_single(collector, docs->count, 2, err);
    if (one_each)
        return take_single(collector, docs->count, width, err);
    for (uint32_t row = 0; row < docs->count; row++) {
        bool is_past = false;
        if (has_every_source(collector, row) &&
            !take_combinations(collector, row, 0, &is_past, err))
            return false;
    }
    return true;
}

bool composite_scan(Collector *base, const AggBatch *batch, Error *err)
{
    CompositeCollector *collector = (CompositeCollector *)base;
    AggBatch kept = {.docs = batch->docs, .owner_span = 1};
    if (!narrow(collector, &kept.docs, err))
        return false;
    if (kept.docs.count == 0)
        return true;
    collector->found_rows.len = 0;
    collector->weights = weights_of_window(base->run, kept.docs.window);
    collector->row_offsets = kept.docs.offsets;
    if (!take_rows(collector, &kept.docs, err))
        return false;
    if (!collector->replayed_len)
        return base->agg->children.len == 0 || doc_log_add_batch(&collector->base, &kept, err);
    KeyIndexes found = {(uint32_t)collector->found_rows.len, collector->found_rows.items,
                        collector->found_places.items, 0, collector->replayed_len};
    return bucket_table_collect_indexes(&collector->base.table, &kept, found, err);
}
