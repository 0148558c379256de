/* What differs between databases. A link is one read-only transaction, used by one thread at a
 * time, and runs one query at a time. */
#pragma once
#include "connector/source.h"
#include "connector/sources/sql/cell.h"

typedef enum SqlStep { SQL_FAILED, SQL_ROW, SQL_END } SqlStep;

typedef struct SqlDriver {
    char quote; /* Of names. */
    /* In these two, $S stands for the schema's name and $T for the table's. The first gives the
     * tables that `*` means. The second gives the columns of a primary key in order, each with 1
     * if rows may share the key nonetheless, else 0. */
    const char *tables_query, *keys_query;
    const char *time_function; /* Makes times comparable if they are kept as text; or NULL. */
    const char *table_field;   /* The member that names a document's table. */
    bool is_loosely_typed;     /* A value may be of any class, which `typeof` tells. */
    bool has_schemas;          /* Then ids and fields are qualified. */

    /* Freeing `arena` closes the link. One that is given a `first`, whose query may be running,
     * shares its snapshot where the database can. NULL on failure. */
    void *(*connect)(const SourceSetup *setup, void *first, Arena *arena, Error *err);
    /* Appends what stands for a value in the next query, until whose start it is borrowed. */
    void (*write_value)(void *link, SqlCell value, Buf *sql);
    /* The columns of a query that gives no rows. */
    bool (*inspect)(void *link, const char *sql, Arena *arena, SqlColumns *columns, Error *err);
    /* Begins a query that is known to have these columns. */
    bool (*start)(void *link, const char *sql, SqlColumns columns, Error *err);
    /* The cells last until the next call. */
    SqlStep (*next)(void *link, SqlCell *cells, Error *err);
} SqlDriver;

typedef struct SqlLink {
    const SqlDriver *driver;
    void *own;
} SqlLink;

/* Appends `text` between two `quote`s, with each of the `doubled` characters written twice. */
void sql_write_quoted(Buf *sql, Str text, char quote, const char *doubled);
void sql_write_name(const SqlDriver *driver, Str name, Buf *sql);
void sql_write_hex(Str bytes, Buf *out);
/* Starts the query in `sql`, which it frees. */
bool sql_start(SqlLink link, Buf *sql, SqlColumns columns, Error *err);

/* Values of the configuration: empty, or 0, if absent. */
Str sql_option_text(const SourceSetup *setup, const char *name);
int64_t sql_option_integer(const SourceSetup *setup, const char *name);
/* When a wait for the database that begins now has lasted as long as this option allows. */
int64_t sql_deadline_millis(const SourceSetup *setup, const char *option);

/* A second link can queue behind a change of schema that itself waits for the first link. It gives
 * up after this long, since the table's other users queue there too. */
enum { SQL_SECOND_LINK_LOCK_SECONDS = 5 };
