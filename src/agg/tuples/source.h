/* A source of `composite`, which is one of its parts. Within a segment its values are cells:
 * numbers in the order of the buckets, with room for a null at either end and for terms that the
 * segment lacks. */
#pragma once
#include "agg/tuples/tuple.h"

typedef __int128 Cell;

typedef struct CellRange {
    Cell min, max;
} CellRange;

/* Beyond every value and null. */
#define CELL_LIMIT ((Cell)1 << 80)

/* `json` is `{name: {type: options}}`. */
bool source_add(Agg *composite, const Json *json, Arena *arena, Error *err);
/* The source's member of `after`: as given, and as a shard reads it. */
void source_set_after(Agg *source, const Json *json);
TupleValue source_after(const BoundAgg *source);
void source_render(const Agg *source, TupleValue value, AggRender *render);

/* The rest takes the source's collector, in a segment. */

Cell source_cell_of(Collector *collector, TupleValue value);
/* A term is valid until the next call. */
TupleValue source_value_of(Collector *collector, Cell cell);
/* Covers the window's cells; empty if it has none. */
CellRange source_window(Collector *base, uint32_t window);

/* Row i has cells[starts[i] .. starts[i + 1]), strictly ascending, or without `starts` cells[i]. */
typedef struct RowCells {
    const Cell *cells;
    const uint32_t *starts;
} RowCells;

bool source_read_cells(Collector *source, const DocBatch *docs, RowCells *rows, Error *err);
