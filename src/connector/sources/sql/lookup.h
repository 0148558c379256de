/* Reads whole rows by the keys that were listed. */
#pragma once
#include "connector/sources/sql/row.h"

typedef struct SqlLookup {
    SqlLink link;
    Arena *arena; /* For the rows. */
    size_t room;  /* In bytes. A row that finds none left stays as it was listed. */
    size_t rows_read, bytes_read;
} SqlLookup;

/* One query for items of one relation. Each gets a whole row as its `own`, or a problem. */
bool sql_lookup_run(SqlLookup *lookup, SourceItem *const *items, size_t count, Error *err);
/* How many of a relation's keys suit one query. */
size_t sql_lookup_limit(const SqlRelation *relation);
