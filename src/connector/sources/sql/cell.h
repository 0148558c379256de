/* Values as a database gives them. They stay raw until a document is wanted. */
#pragma once
#include "base/arena.h"

typedef enum SqlKind {
    SQL_NULL,
    SQL_TEXT,
    SQL_INTEGER,
    SQL_DECIMAL, /* Exact or floating, in decimal digits; or NaN or an infinity. */
    SQL_BOOL,    /* `t` or `f`. */
    SQL_TIME,    /* A date, or a date and time that is in UTC unless it names an offset. */
    SQL_JSON,
    SQL_BYTES,
    SQL_HEX_BYTES, /* `\x` and hexadecimal digits. */
    SQL_SET,       /* Words between commas. */
    /* Added to the kind of the elements, for PostgreSQL's `{a,"b c",NULL}`. */
    SQL_ARRAY = 0x80,
} SqlKind;

typedef struct SqlCell {
    Str text;
    uint8_t kind; /* A SqlKind. In SQLite it may differ from the column's. */
} SqlCell;

typedef struct SqlColumn {
    Str name;
    uint8_t kind;
    uint64_t type; /* The driver's own number, which changes when the type does. */
    bool inexact;  /* A value may not equal its own text. */
} SqlColumn;

typedef struct SqlColumns {
    SqlColumn *items;
    size_t len;
} SqlColumns;

/* A row in one piece of memory:  cell = u8 kind, u32 length, bytes  */
enum { SQL_CELL_HEADER = 5 };

static inline size_t sql_cells_size(const SqlCell *cells, size_t count)
{
    size_t size = count * SQL_CELL_HEADER;
    for (size_t i = 0; i < count; i++)
        size += cells[i].text.len;
    return size;
}

static inline char *sql_cell_pack(char *at, SqlCell cell)
{
    uint32_t len = (uint32_t)cell.text.len;
    *at = (char)cell.kind;
    memcpy(at + 1, &len, sizeof len);
    at += SQL_CELL_HEADER;
    return len ? mempcpy(at, cell.text.ptr, len) : at;
}

static inline SqlCell sql_cell_unpack(const char **at)
{
    uint32_t len;
    memcpy(&len, *at + 1, sizeof len);
    SqlCell cell = {{*at + SQL_CELL_HEADER, len}, (uint8_t)(*at)[0]};
    *at += SQL_CELL_HEADER + len;
    return cell;
}
