#include "connector/sources/sql/cursor.h"
#include "codec/date/calendar.h"
#include "connector/sources/sql/values.h"
#include "json/number.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SHAPE_TEXT_SIZE = 17, FIRST_YEAR = 1000 /* MySQL's. */ };

static Str shape_text(const SqlRelation *relation, char text[SHAPE_TEXT_SIZE])
{
    snprintf(text, SHAPE_TEXT_SIZE, "%016" PRIx64, relation->shape);
    return str_from(text);
}

SqlCursor sql_cursor_resume(const Json *saved, const SqlRelation *relation)
{
    const Json *positions = json_get(saved, "positions");
    if (!positions || relation->cursor_column == SQL_NO_COLUMN)
        return (SqlCursor){0};
    char text[SHAPE_TEXT_SIZE];
    Str wanted = shape_text(relation, text);
    JSON_FOR_EACH(position, positions) {
        const Json *shape = json_get(position, "shape"), *from = json_get(position, "from");
        const Json *is_time = json_get(position, "is_time");
        if (shape && str_equals(shape->text, wanted) && from && from->type == JSON_INT && is_time &&
            is_time->type == JSON_BOOL)
            return (SqlCursor){.resumes = true, .is_time = is_time->boolean, .from = from->integer};
    }
    return (SqlCursor){0};
}

void sql_cursor_write_filter(const SqlCursor *cursor, const SqlRelation *relation, SqlLink link,
                             Arena *arena, Buf *sql)
{
    if (!cursor->resumes)
        return;
    const char *function =
        cursor->is_time && link.driver->time_function ? link.driver->time_function : "";
    CivilDate date = calendar_date(floor_divide(cursor->from, MILLIS_PER_DAY));
    if (cursor->is_time && date.year < FIRST_YEAR)
        return;
    Buf name = {0};
    sql_write_name(link.driver, relation->columns.items[relation->cursor_column].name, &name);
    buf_format(sql, " WHERE %s(%.*s) IS NULL OR %s(%.*s) >= %s(", function, STR_ARG(buf_str(&name)),
               function, STR_ARG(buf_str(&name)), function);
    buf_free(&name);
    if (cursor->is_time) {
        int second = (int)(floor_remainder(cursor->from, MILLIS_PER_DAY) / MILLIS_PER_SECOND);
        Str time = arena_format(arena, "%04" PRId64 "-%02d-%02d %02d:%02d:%02d", date.year,
                                date.month, date.day, second / 3600, second / 60 % 60, second % 60);
        link.driver->write_value(link.own, (SqlCell){time, SQL_TIME}, sql);
    } else {
        buf_format(sql, "%" PRId64, cursor->from);
    }
    buf_append_char(sql, ')');
}

static bool read_number(Str text, int64_t *value)
{
    double real;
    if (str_to_int64(text, value))
        return true;
    if (!number_parse_double(text, &real) || !(fabs(real) < 0x1p53))
        return false;
    *value = (int64_t)floor(real);
    return true;
}

int64_t sql_cursor_observe(SqlCursor *cursor, SqlCell cell)
{
    bool is_number = cell.kind == SQL_INTEGER || cell.kind == SQL_DECIMAL;
    int64_t value;
    if (!(is_number ? read_number(cell.text, &value) : sql_time_millis(cell.text, &value)))
        return 0;
    cursor->highest = cursor->saw_time || cursor->saw_number ? MAX(cursor->highest, value) : value;
    *(is_number ? &cursor->saw_number : &cursor->saw_time) = true;
    return is_number ? 0 : value;
}

static SqlCursor advance(const SqlCursor *cursor, int64_t overlap, int64_t began_millis)
{
    if (cursor->saw_time == cursor->saw_number) /* A mixture has no order to rely on. */
        return cursor->saw_time ? (SqlCursor){0} : *cursor;
    /* One row that is dated in the future must not hide all changes until then. */
    __int128 from = cursor->saw_time
                        ? MIN(cursor->highest, began_millis) - (__int128)overlap * MILLIS_PER_SECOND
                        : cursor->highest - (__int128)overlap;
    return (SqlCursor){.resumes = true, .is_time = cursor->saw_time, .from = saturate_int64(from)};
}

Str sql_cursors_save(const SqlCursor *cursors, const SqlRelations *relations, int64_t overlap,
                     int64_t began_millis, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_array(&out, "positions");
    for (size_t i = 0; i < relations->len; i++) {
        SqlCursor next = advance(&cursors[i], overlap, began_millis);
        if (!next.resumes)
            continue;
        char text[SHAPE_TEXT_SIZE];
        json_begin_object(&out);
        json_put_string(&out, "shape", shape_text(&relations->items[i], text));
        json_put_bool(&out, "is_time", next.is_time);
        json_put_int(&out, "from", next.from);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}
