/* The id of a row: its relation's prefix, and the values of its key joined by `_`. That is
 * Elasticsearch's, and `%` marks each departure that keeps two rows from sharing an id:
 *
 *   %XX   a `%`, a byte that is no text, or a `_` in any value but the last
 *   %-    opens a key that would otherwise continue the name of another table
 *   %t %x text that reads like another type in its column, and bytes in a column of another type
 *   %2_   the second advanced rule on the same tables, and so on
 */
#pragma once
#include "connector/sources/sql/relation.h"

/* Makes the prefixes distinct, and finds those that extend others. */
void sql_ids_separate(SqlRelations *relations, Arena *arena);
/* Replaces the content of `id`. `cells` has a place for each column. False if a key is NULL. */
bool sql_id_write(const SqlRelation *relation, const SqlCell *cells, Buf *id);
