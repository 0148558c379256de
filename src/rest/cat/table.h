/* The tables of the `_cat` APIs: choosing columns, sorting, and aligned text or JSON. */
#pragma once
#include "rest/call.h"

typedef enum CatKind { CAT_TEXT, CAT_NUMBER, CAT_BYTES, CAT_MILLIS } CatKind;

typedef struct CatColumn {
    const char *name;
    const char *aliases; /* Comma-separated. */
    CatKind kind;
    bool optional; /* Shown only when asked for. */
    const char *description;
} CatColumn;

typedef struct CatCell {
    Str text;
    int64_t number;
    bool present;
} CatCell;

/* Set the first three members, then add each row's cells in the columns' order. */
typedef struct CatTable {
    RestCall *call;
    const CatColumn *columns;
    size_t column_count;
    VEC(CatCell) cells;
} CatTable;

void cat_text(CatTable *table, Str text);
void cat_number(CatTable *table, int64_t number);
void cat_nothing(CatTable *table);
/* For a column of numbers. */
void cat_decimal(CatTable *table, double number, int decimals, const char *suffix);
/* These add empty cells unless `present`, or for NULL. */
void cat_text_if(CatTable *table, bool present, Str text);
void cat_numbers(CatTable *table, bool present, const int64_t *numbers, size_t count);
void cat_json(CatTable *table, const Json *scalar);
/* Two cells: the seconds since 1970, and the time of day in UTC. */
void cat_moment(CatTable *table, int64_t millis);
/* Text that cannot break a row. */
Str cat_printable(const CatTable *table, Str text);
bool cat_reply(CatTable *table, Error *err);

#define CAT_PARAMS "v h s help bytes time local master_timeout"
