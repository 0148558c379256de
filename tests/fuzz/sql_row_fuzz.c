/* A row of COPY, with columns of any kinds. What is written must be JSON. */
#include "connector/sources/sql/copy_row.h"
#include "connector/sources/sql/values.h"
#include <stdlib.h>

enum { COLUMNS = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= COLUMNS)
        return 0;
    SqlColumn columns[COLUMNS] = {0};
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i].kind = (uint8_t)((data[i] & SQL_ARRAY) | (data[i] & 0x7f) % (SQL_SET + 1));
    size_t len = size - COLUMNS;
    char *line = memcpy(malloc(len), data + COLUMNS, len);
    SqlCell cells[COLUMNS];
    Arena *arena = arena_create(NULL);
    bool is_row = copy_row_split(line, len, (SqlColumns){columns, COLUMNS}, cells);
    for (size_t i = 0; is_row && i < COLUMNS; i++) {
        JsonWriter value = {0}, identities = {0};
        sql_value_write(&(SqlValueWriter){.out = &value, .scratch = arena}, cells[i]);
        sql_identities_write(cells[i], arena, &identities);
        Error err;
        const Json *list = json_parse(arena, buf_str(&identities.buf), &err);
        /* In an array, the deepest JSON that parses is a level too deep. */
        bool may_be_deep = cells[i].kind == (SQL_ARRAY | SQL_JSON) && len > JSON_MAX_DEPTH;
        if (!list || list->len == 0 ||
            (!json_parse(arena, buf_str(&value.buf), &err) && !may_be_deep))
            abort();
        buf_free(&value.buf);
        buf_free(&identities.buf);
    }
    arena_free(arena);
    free(line);
    return 0;
}
