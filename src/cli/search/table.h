/* Rows of text laid out for a terminal. */
#pragma once
#include "base/buf.h"
#include "base/map.h"

/* Set `arena` and `row_count`; the rest starts zeroed. */
typedef struct Table {
    Arena *arena;
    size_t row_count;
    StrMap columns;
} Table;

/* Columns stand in the order in which they were first named. Both copy their text. */
void table_add_column(Table *table, Str name);
/* A further value for the same cell follows a comma. */
void table_add_value(Table *table, size_t row, Str name, Str value, bool is_number);
/* Cuts cells, and then leaves out columns, to fit `width`. Control characters are made harmless. */
void table_render(Table *table, size_t width, Buf *out);
