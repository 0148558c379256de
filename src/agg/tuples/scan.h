/* Finds the tuples of a batch's documents that lie within a page's bounds. */
#pragma once
#include "agg/replay/log.h"
#include "agg/tuples/page.h"

typedef struct CompositeCollector {
    LoggingCollector base;
    CellPage page;
    bool has_page;    /* For the present segment. */
    BucketList *best; /* Of the segments before it. */

    /* In a replay the page is fixed, and its counts are places in a list of this length. */
    uint32_t replayed_len;
    VEC(uint32_t) found_rows;
    VEC(uint32_t) found_places;

    RowCells rows[TUPLE_PARTS_MAX];
    Cell tuple[TUPLE_PARTS_MAX];
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    const uint32_t *weights; /* Of the batch's window, or NULL. */
    const uint16_t *row_offsets;
} CompositeCollector;

static inline Collector *composite_source(const CompositeCollector *collector, size_t number)
{
    const Collector *base = &collector->base.table.base;
    return base->run->collectors[base->agg->parts.items[number]->id];
}

/* Counts them in the page, or in a replay gives them to the table. All owners count as one. */
bool composite_scan(Collector *collector, const AggBatch *batch, Error *err);
