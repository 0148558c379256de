/* Numbers and dates as spreadsheets write them. */
#pragma once
#include "base/str.h"

enum { CELL_TEXT_MAX = 64 };

/* A JSON number, or an ISO 8601 date. Terminated. */
typedef struct CellValue {
    char text[CELL_TEXT_MAX];
    bool has_fraction;
} CellValue;

/* `decimal_mark` is a point or a comma, and the other may group thousands. Refuses what a number
 * would not keep: a leading zero, a plus sign, more digits than 64 bits hold. */
bool cell_read_number(Str cell, char decimal_mark, CellValue *value);
/* A date with a four-digit year, and perhaps a time. */
bool cell_read_date(Str cell, bool day_first, CellValue *value);
/* Replaces a number of days since 30 December 1899. False for one that is no date. */
bool cell_serial_to_date(CellValue *value);
