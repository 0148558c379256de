/* A row that has been read, its evidence and its document. */
#pragma once
#include "connector/sources/sql/relation.h"

typedef struct SqlRow {
    const SqlRelation *relation;
    bool is_whole; /* Else only its key is here. */
    Str packed;    /* See cell.h. */
} SqlRow;

/* `cells` has a place for each column. NULL if memory is refused. */
SqlRow *sql_row_keep(const SqlRelation *relation, const SqlCell *cells, bool is_whole, Arena *arena,
                     Error *err);
/* Why a whole row cannot be kept, or NULL. */
const char *sql_row_problem(const SqlRelation *relation, const SqlCell *cells);
/* Of the relation's witnesses, or with none of `row`, which is then whole. Resets `scratch`. */
uint64_t sql_row_evidence(const SqlRow *row, const SqlCell *cells, Arena *scratch);
/* The members that come from the columns of a whole row. */
void sql_row_write(const SqlRow *row, Arena *scratch, JsonWriter *out);
