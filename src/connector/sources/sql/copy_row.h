/* A row of PostgreSQL's COPY in text form: values between tabs, with `\N` for NULL and backslash
 * escapes, and then a line feed. */
#pragma once
#include "connector/sources/sql/cell.h"

/* Unescapes `line` in place, and points the cells into it. False unless it has these columns. */
bool copy_row_split(char *line, size_t len, SqlColumns columns, SqlCell *cells);
