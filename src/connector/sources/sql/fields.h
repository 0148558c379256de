#pragma once
#include "connector/sources/sql/driver.h"

/* A different member's name for each column. It is Elasticsearch's unless that would be lost or
 * refused: one that a document has anyway, a repeated one, or a path through another member. */
Str *sql_fields_name(const SqlDriver *driver, Str schema, Str table, SqlColumns columns,
                     Arena *arena);
