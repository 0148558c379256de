/* A table, or the query of an advanced rule, and how its rows become documents. */
#pragma once
#include "base/vec.h"
#include "connector/sources/sql/driver.h"

/* Places among a relation's columns. */
typedef VEC(size_t) SqlPlaces;
#define SQL_NO_COLUMN SIZE_MAX

/* A column that says whether its row has changed. */
typedef struct SqlWitness {
    size_t column;
    Str path; /* Within its JSON; empty for the whole value. */
} SqlWitness;

typedef struct SqlRelation {
    Str name; /* Of its table, or of a query's tables joined by `_`. */
    Str from; /* What follows FROM. */
    bool is_query;
    Str table_json;      /* The value of the member that names the table. */
    const char *problem; /* Why it gives no documents, or NULL. */

    SqlColumns columns;
    Str *fields;     /* The member for each column. */
    uint8_t *widest; /* For each column, the SqlKind that its field must hold. */
    SqlPlaces keys;
    bool keys_may_repeat;
    size_t access_column, cursor_column;
    VEC(SqlWitness) witnesses; /* With none, the whole row is the evidence. */
    uint64_t shape;            /* A hash of all that makes a document, but for the row. */

    Str id_prefix;
    VEC(Str) longer_prefixes; /* Of other relations, where they begin with this one's. */
} SqlRelation;

typedef VEC(SqlRelation) SqlRelations;

/* Those that the configuration asks for, as the database has them now. */
bool sql_relations_find(const SourceSetup *setup, SqlLink link, Arena *arena,
                        SqlRelations *relations, Error *err);
