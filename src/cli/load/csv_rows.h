/* The rows of a CSV file, through libcsv, and the layout that its first rows show. */
#pragma once
#include "cli/load/reader.h"

typedef struct CsvLayout {
    char separator;     /* 0 when it is to be found. */
    size_t header_line; /* Likewise. Rows above it are titles. */
} CsvLayout;

/* Fills in what `layout` leaves open. */
CsvLayout csv_find_layout(Str head, CsvLayout layout);

/* `cells` ends with the row's last cell that is not empty, so it has none for an empty row. */
typedef bool (*CsvRowHandler)(void *context, size_t line, StrList cells, Error *err);
Reader *csv_rows_create(Arena *arena, char separator, CsvRowHandler handle, void *context);
