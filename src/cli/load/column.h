/* The type of a CSV column. Every cell is surveyed before one is written, and the column takes a
 * type only if all of them fit it, so no late value is cut to the type of the early ones. */
#pragma once
#include "json/writer.h"

typedef enum Reading {
    READ_TEXT = 0,
    READ_BOOL = 1,
    READ_DECIMAL_POINT = 2,
    READ_DECIMAL_COMMA = 4,
    READ_DAY_FIRST = 8,
    READ_MONTH_FIRST = 16,
    READ_ANY = 31,
} Reading;

typedef struct CellPlace {
    const char *file;
    size_t line;
    char separator;
} CellPlace;

typedef struct NotedCell {
    CellPlace place;
    char text[64]; /* Empty when there is none. */
} NotedCell;

/* Of one file's numbers, as read with a decimal point and with a comma. */
typedef struct ColumnSums {
    double all[2], group[2];
} ColumnSums;

/* Whether its numbers are days as a spreadsheet counts them. */
typedef enum Serials { SERIALS_UNDECLARED, SERIALS_DECLARED, SERIALS_DENIED } Serials;

typedef struct CsvColumn {
    Str name;
    unsigned readings;      /* Those that the user allows and that every cell so far fits. */
    unsigned with_fraction; /* Those under which some cell has one. */
    bool has_decimal_comma;
    size_t sampled_cells, numeric_cells; /* Among the first; the latter have no letters. */
    bool comma_is_declared;
    ColumnSums sums;
    Serials serials;
    unsigned not_recent_days; /* The readings under which some cell is no likely day number. */
    NotedCell first;
    NotedCell doubt;  /* The first that has two meanings, unless another rules one out. */
    NotedCell misfit; /* The one that left no reading. */
} CsvColumn;

void csv_column_survey(CsvColumn *column, Str cell, CellPlace place);
/* Leaves one reading. Fails, naming the option that decides, when the cells allow two.
 * `beside_commas` says that some column has decimal commas. */
bool csv_column_settle(CsvColumn *column, bool beside_commas, Error *err);
/* Whether it is text, because of its misfit, though a user would take it for numbers or dates. */
bool csv_column_is_unexpected_text(const CsvColumn *column);
/* Writes the member, unless the cell stands for a missing value. */
void csv_column_write(const CsvColumn *column, Str cell, JsonWriter *out);
