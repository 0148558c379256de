/* Where an incremental sync of one relation starts: the highest value of its cursor column that was
 * seen, less an overlap. A transaction may stamp a row and commit it after rows with later stamps,
 * and the overlap lists such a row; those listed again are skipped by their evidence.
 *
 *   {"positions": [{"shape": HEX, "is_time": BOOL, "from": INTEGER}]}
 *
 * A relation whose shape has changed finds no position, and so is listed whole. */
#pragma once
#include "connector/sources/sql/relation.h"

typedef struct SqlCursor {
    bool resumes, is_time;
    int64_t from; /* A time is in milliseconds. */
    bool saw_time, saw_number;
    int64_t highest;
} SqlCursor;

/* `saved` may be NULL. */
SqlCursor sql_cursor_resume(const Json *saved, const SqlRelation *relation);
/* Appends a WHERE clause, if there is a position. */
void sql_cursor_write_filter(const SqlCursor *cursor, const SqlRelation *relation, SqlLink link,
                             Arena *arena, Buf *sql);
/* Takes note of a row's value, and returns it as a time, or 0. */
int64_t sql_cursor_observe(SqlCursor *cursor, SqlCell cell);
/* There is a cursor for each relation. `overlap` is in seconds for times. */
Str sql_cursors_save(const SqlCursor *cursors, const SqlRelations *relations, int64_t overlap,
                     int64_t began_millis, Arena *arena);
