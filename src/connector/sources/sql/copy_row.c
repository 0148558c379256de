#include "connector/sources/sql/copy_row.h"

static size_t unescape(char *text, size_t len)
{
    static const char controls[256] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    size_t kept = 0;
    for (size_t at = 0; at < len; at++) {
        char c = text[at];
        if (c == '\\' && at + 1 < len) {
            c = text[++at];
            if (controls[(uint8_t)c])
                c = controls[(uint8_t)c];
        }
        text[kept++] = c;
    }
    return kept;
}

bool copy_row_split(char *line, size_t len, SqlColumns columns, SqlCell *cells)
{
    if (len == 0 || line[len - 1] != '\n')
        return false;
    char *at = line, *end = line + len - 1;
    const char *escape = memchr(line, '\\', len);
    for (size_t i = 0; i < columns.len; i++) {
        char *tab = memchr(at, '\t', (size_t)(end - at)), *stop = tab ? tab : end;
        if (!tab != (i + 1 == columns.len))
            return false;
        cells[i] = (SqlCell){{at, (size_t)(stop - at)}, columns.items[i].kind};
        if (escape && escape < stop) {
            if (str_equals(cells[i].text, STR("\\N")))
                cells[i] = (SqlCell){.kind = SQL_NULL};
            else
                cells[i].text.len = unescape(at, cells[i].text.len);
            escape = memchr(stop, '\\', (size_t)(end - stop));
        }
        at = stop + 1;
    }
    return true;
}
