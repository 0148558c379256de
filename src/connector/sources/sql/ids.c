#include "connector/sources/sql/ids.h"
#include "base/map.h"
#include "json/number.h"

static void append_escaped(Buf *id, Str text, bool escapes_separator)
{
    size_t plain = 0;
    for (size_t at = 0; at < text.len;) {
        uint8_t byte = (uint8_t)text.ptr[at];
        size_t len = byte < 0x80 ? 1 : str_utf8_char_len(str_skip(text, at));
        if (LIKELY(len && byte >= ' ' && byte != '%' && !(byte == '_' && escapes_separator))) {
            at += len;
            continue;
        }
        buf_append_str(id, str_slice(text, plain, at));
        buf_append_char(id, '%');
        sql_write_hex(str_slice(text, at, at + 1), id);
        plain = ++at;
    }
    buf_append_str(id, str_skip(text, plain));
}

void sql_ids_separate(SqlRelations *relations, Arena *arena)
{
    StrMap by_prefix = {0};
    VEC_FOR_EACH(relation, relations) {
        Buf escaped = {0};
        append_escaped(&escaped, relation->id_prefix, false);
        Str stem = relation->id_prefix = buf_move_to_arena(&escaped, arena);
        for (int number = 2; str_map_get(&by_prefix, relation->id_prefix); number++)
            relation->id_prefix = arena_format(arena, "%.*s%%%d_", STR_ARG(stem), number);
        str_map_put(arena, &by_prefix, relation->id_prefix, relation);
    }
    VEC_FOR_EACH(relation, relations) {
        for (size_t len = 1; len < relation->id_prefix.len; len++) {
            SqlRelation *shorter = str_map_get(&by_prefix, str_slice(relation->id_prefix, 0, len));
            if (shorter)
                vec_push(arena, &shorter->longer_prefixes, relation->id_prefix);
        }
    }
}

static void append_value(Buf *id, SqlCell cell, const SqlColumn *column, bool is_last)
{
    if (cell.kind == SQL_BYTES) {
        buf_append_str(id, column->kind == SQL_BYTES ? STR("0x") : STR("%x"));
        sql_write_hex(cell.text, id);
        return;
    }
    if (cell.kind == SQL_HEX_BYTES && cell.text.len >= 2) {
        buf_append_str(id, STR("0x"));
        cell.text = str_skip(cell.text, 2);
    }
    double number;
    if (cell.kind == SQL_TEXT && column->kind == SQL_BYTES &&
        (str_starts_with(cell.text, STR("0x")) || number_parse_double(cell.text, &number)))
        buf_append_str(id, STR("%t"));
    append_escaped(id, cell.text, !is_last);
}

bool sql_id_write(const SqlRelation *relation, const SqlCell *cells, Buf *id)
{
    id->len = 0;
    buf_append_str(id, relation->id_prefix);
    for (size_t i = 0; i < relation->keys.len; i++) {
        size_t column = relation->keys.items[i];
        if (cells[column].kind == SQL_NULL)
            return false;
        if (i)
            buf_append_char(id, '_');
        append_value(id, cells[column], &relation->columns.items[column],
                     i + 1 == relation->keys.len);
    }
    VEC_FOR_EACH(other, &relation->longer_prefixes) {
        if (!str_starts_with(buf_str(id), *other))
            continue;
        buf_reserve(id, 2);
        char *key = id->data + relation->id_prefix.len;
        memmove(key + 2, key, id->len - relation->id_prefix.len);
        key[0] = '%';
        key[1] = '-';
        id->len += 2;
        break;
    }
    return true;
}
