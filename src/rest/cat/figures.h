/* The optional columns of counters that end the tables of indices, shards and nodes. */
#pragma once
#include "node/monitor/figures.h"
#include "rest/cat/table.h"

/* With these columns, and then the counters. */
CatTable cat_table_with_figures(RestCall *call, const CatColumn *columns, size_t count);
/* With the counters once more, named `pri.*`. */
CatTable cat_table_with_primary_figures(CatTable table);
/* Both end a row, with empty cells for NULL. `indices` is that section of a node's answer. */
void cat_figures_of_sum(CatTable *table, const FigureSum *sum);
void cat_figures_of_node(CatTable *table, const Json *indices);
