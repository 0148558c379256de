/* A spreadsheet's rows of totals, which as documents would double every sum. */
#pragma once
#include "cli/load/column.h"

/* Whether the row opens with a label such as `Total`, and has the sum of a column: of all the rows
 * that were surveyed, or of those since the last such row. If so, the next group begins. */
bool totals_take_row(CsvColumn *const *columns, size_t count, StrList cells);
