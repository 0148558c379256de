/* CSV files as records. Each is read twice: to survey its columns, then to write its rows. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "cli/load/column.h"
#include "cli/load/csv_rows.h"

/* What the files of one load share. The user's choices are set first; the rest starts zeroed. */
typedef struct CsvSchema {
    Arena *arena;
    CsvLayout layout;
    unsigned forbidden_readings;
    StrList text_columns, serial_columns; /* Globs. */
    bool keeps_totals;
    Str id_column;
    StrMap columns; /* CsvColumn by name. */
} CsvSchema;

typedef VEC(size_t) CsvLines;

/* `file` must last as long as the schema. `totals` gets the rows that the reader will leave out. */
Reader *csv_survey_create(Arena *arena, CsvSchema *schema, const char *file, CsvLayout layout,
                          CsvLines *totals);
/* After the last survey. */
bool csv_schema_settle(CsvSchema *schema, Error *err);
Reader *csv_reader_create(Arena *arena, CsvSchema *schema, CsvLayout layout, CsvLines *totals,
                          RecordSink sink);
