#include "connector/sources/sql/driver.h"
#include "base/wait.h"

void sql_write_quoted(Buf *sql, Str text, char quote, const char *doubled)
{
    buf_append_char(sql, quote);
    for (size_t i = 0; i < text.len; i++) {
        if (strchr(doubled, text.ptr[i]))
            buf_append_char(sql, text.ptr[i]);
        buf_append_char(sql, text.ptr[i]);
    }
    buf_append_char(sql, quote);
}

void sql_write_name(const SqlDriver *driver, Str name, Buf *sql)
{
    sql_write_quoted(sql, name, driver->quote, (char[]){driver->quote, '\0'});
}

void sql_write_hex(Str bytes, Buf *out)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t byte = (uint8_t)bytes.ptr[i];
        buf_append(out, (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
    }
}

bool sql_start(SqlLink link, Buf *sql, SqlColumns columns, Error *err)
{
    buf_append_char(sql, '\0');
    bool ok = link.driver->start(link.own, sql->data, columns, err);
    buf_free(sql);
    return ok;
}

Str sql_option_text(const SourceSetup *setup, const char *name)
{
    const Json *value = json_get(setup->values, name);
    return value && value->type == JSON_STRING ? value->text : STR("");
}

int64_t sql_option_integer(const SourceSetup *setup, const char *name)
{
    const Json *value = json_get(setup->values, name);
    return value && value->type == JSON_INT ? value->integer : 0;
}

int64_t sql_deadline_millis(const SourceSetup *setup, const char *option)
{
    return clock_millis() + sql_option_integer(setup, option) * 1000;
}
