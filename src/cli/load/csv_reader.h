/* CSV files as records. Each is read twice: to survey its columns, then to write its rows. */
#pragma once
#include "base/map.h"
#include "cli/load/column.h"
#include "cli/load/csv_rows.h"

/* What the files of one load share. The user's choices are set first; the rest starts zeroed. */
typedef struct CsvSchema {
    Arena *arena;
    CsvLayout layout;
    unsigned forbidden_readings;
    StrList text_columns; /* Globs. */
    Str id_column;
    StrMap columns; /* CsvColumn by name. */
} CsvSchema;

/* `file` must last as long as the schema. */
Reader *csv_survey_create(Arena *arena, CsvSchema *schema, const char *file, CsvLayout layout);
/* After the last survey. */
bool csv_schema_settle(CsvSchema *schema, Error *err);
Reader *csv_reader_create(Arena *arena, CsvSchema *schema, CsvLayout layout, RecordSink sink);
