/* Cells as JSON. */
#pragma once
#include "base/vec.h"
#include "connector/sources/sql/cell.h"
#include "json/writer.h"

typedef struct SqlValueWriter {
    JsonWriter *out;
    Arena *scratch;
    Str field;
    /* `field=text` for each value that its field could not take, such as NaN or a zero date. The
     * field gets null, for such a value would fail the document or spoil a new mapping. */
    VEC(Str) unconverted;
} SqlValueWriter;

void sql_value_write(SqlValueWriter *writer, SqlCell cell);
/* The identities in a cell, as an array. It is never empty, since that would mean everyone. */
void sql_identities_write(SqlCell cell, Arena *scratch, JsonWriter *out);
/* False unless `text` is a real date or time. */
bool sql_time_millis(Str text, int64_t *millis);
