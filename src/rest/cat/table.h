/* The tables of the `_cat` APIs: choosing columns, sorting, and aligned text or JSON. */
#pragma once
#include "rest/call.h"

typedef enum CatKind { CAT_TEXT, CAT_NUMBER, CAT_BYTES } CatKind;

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
bool cat_reply(CatTable *table, Error *err);

#define CAT_PARAMS "v h s help bytes time local master_timeout"
