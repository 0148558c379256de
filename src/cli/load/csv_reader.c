#include "cli/load/csv_reader.h"
#include "cli/load/cell.h"
#include "cli/load/totals.h"
#include <stdio.h>

typedef struct CsvReader {
    Arena *arena;
    CsvSchema *schema;
    CsvLayout layout;
    const char *file;
    RecordSink sink; /* Zeroed in a survey. */
    VEC(CsvColumn *) columns;
    size_t header_line;
    CsvLines *totals;
    size_t totals_passed, rows;
    JsonWriter out;
} CsvReader;

static CsvColumn *column_named(CsvSchema *schema, Str name)
{
    CsvColumn *column = str_map_get(&schema->columns, name);
    if (column)
        return column;
    column = arena_new(schema->arena, CsvColumn);
    column->name = arena_copy_str(schema->arena, name);
    column->readings = READ_ANY & ~schema->forbidden_readings;
    column->comma_is_declared = schema->forbidden_readings & READ_DECIMAL_POINT;
    if (str_equals(name, schema->id_column))
        column->readings = READ_TEXT;
    VEC_FOR_EACH(pattern, &schema->text_columns)
        if (str_matches_glob(name, *pattern))
            column->readings = READ_TEXT;
    column->serials = schema->serial_columns.len ? SERIALS_DENIED : SERIALS_UNDECLARED;
    VEC_FOR_EACH(pattern, &schema->serial_columns)
        if (str_matches_glob(name, *pattern))
            column->serials = SERIALS_DECLARED;
    str_map_put(schema->arena, &schema->columns, column->name, column);
    return column;
}

static bool is_utf8(StrList cells)
{
    VEC_FOR_EACH(cell, &cells)
        if (!str_is_utf8(*cell))
            return false;
    return true;
}

static bool is_all_numbers(StrList cells)
{
    CellValue ignored;
    VEC_FOR_EACH(cell, &cells)
        if (!cell_read_number(*cell, '.', &ignored))
            return false;
    return true;
}

static bool read_header(CsvReader *reader, size_t line, StrList cells, Error *err)
{
    if (!reader->schema->layout.header_line && is_all_numbers(cells))
        return error_set(err, ERR_PARSE,
                         "line %zu: expected the columns' names, but found only numbers. Add a "
                         "header, or give --header-line",
                         line);
    reader->header_line = line;
    StrMap seen = {0};
    for (size_t i = 0; i < cells.len; i++) {
        Str name = str_trim(cells.items[i]);
        if (name.len == 0)
            name = arena_format(reader->arena, "column_%zu", i + 1);
        CsvColumn *column = column_named(reader->schema, name);
        if (str_map_get(&seen, name))
            return error_set(err, ERR_PARSE, "line %zu: two columns are named [%.*s]", line,
                             STR_ARG(name));
        column->sums = (ColumnSums){0};
        str_map_put(reader->arena, &seen, column->name, column);
        vec_push(reader->arena, &reader->columns, column);
    }
    return true;
}

/* Files that were joined have their header in the middle too. */
static bool repeats_header(const CsvReader *reader, StrList cells)
{
    if (cells.len != reader->columns.len || cells.len == 1)
        return false;
    for (size_t i = 0; i < cells.len; i++)
        if (!str_equals(str_trim(str_skip_bom(cells.items[i])), reader->columns.items[i]->name))
            return false;
    return true;
}

static void reject_long_row(const CsvReader *reader, size_t line, size_t width)
{
    char reason[160];
    snprintf(reason, sizeof reason, "the row has %zu cells, but the header on line %zu has %zu",
             width, reader->header_line, reader->columns.len);
    reader->sink.reject(reader->sink.context, line, reason);
}

static bool write_row(CsvReader *reader, size_t line, StrList cells, Error *err)
{
    JsonWriter *out = &reader->out;
    out->buf.len = 0;
    out->needs_comma = false;
    json_begin_object(out);
    for (size_t i = 0; i < cells.len; i++)
        csv_column_write(reader->columns.items[i], cells.items[i], out);
    json_end_object(out);
    return reader->sink.record(reader->sink.context, line, buf_str(&out->buf), err);
}

static void survey_row(CsvReader *reader, size_t line, StrList cells)
{
    CsvColumn **columns = reader->columns.items;
    if (!reader->schema->keeps_totals && reader->rows > 1 &&
        totals_take_row(columns, reader->columns.len, cells)) {
        vec_push(reader->schema->arena, reader->totals, line);
        return;
    }
    reader->rows++;
    for (size_t i = 0; i < cells.len; i++)
        csv_column_survey(columns[i], cells.items[i],
                          (CellPlace){reader->file, line, reader->layout.separator});
}

static bool passes_total(CsvReader *reader, size_t line)
{
    size_t next = reader->totals_passed;
    reader->totals_passed += next < reader->totals->len && reader->totals->items[next] == line;
    return reader->totals_passed > next;
}

/* A table that was copied out of Markdown ends with one. Its first is taken for a title. */
static bool is_fence(const CsvReader *reader, StrList cells)
{
    return reader->columns.len > 1 && cells.len == 1 && str_is(cells.items[0], "```");
}

static bool on_row(void *context, size_t line, StrList cells, Error *err)
{
    CsvReader *reader = context;
    bool surveying = !reader->sink.record;
    if (cells.len == 0 || line < reader->layout.header_line || repeats_header(reader, cells) ||
        is_fence(reader, cells))
        return true;
    if (surveying && !is_utf8(cells))
        return error_set(err, ERR_PARSE,
                         "line %zu: the text is not UTF-8. Save the file as UTF-8, or convert it "
                         "with iconv",
                         line);
    if (!reader->header_line)
        return read_header(reader, line, cells, err);
    if (cells.len > reader->columns.len) {
        if (!surveying)
            reject_long_row(reader, line, cells.len);
        return true;
    }
    if (!surveying)
        return passes_total(reader, line) || write_row(reader, line, cells, err);
    survey_row(reader, line, cells);
    return true;
}

static Reader *create(CsvReader setup)
{
    CsvReader *reader = arena_copy(setup.arena, &setup, sizeof setup);
    arena_defer(setup.arena, reader_release_buf, &reader->out.buf);
    return csv_rows_create(setup.arena, setup.layout.separator, on_row, reader);
}

Reader *csv_survey_create(Arena *arena, CsvSchema *schema, const char *file, CsvLayout layout,
                          CsvLines *totals)
{
    return create((CsvReader){
        .arena = arena, .schema = schema, .layout = layout, .file = file, .totals = totals});
}

bool csv_schema_settle(CsvSchema *schema, Error *err)
{
    bool has_commas = false;
    VEC_FOR_EACH(entry, &schema->columns) {
        const CsvColumn *column = entry->value;
        has_commas |= column->readings == READ_DECIMAL_COMMA && column->has_decimal_comma;
    }
    VEC_FOR_EACH(entry, &schema->columns)
        if (!csv_column_settle(entry->value, has_commas, err))
            return false;
    return true;
}

Reader *csv_reader_create(Arena *arena, CsvSchema *schema, CsvLayout layout, CsvLines *totals,
                          RecordSink sink)
{
    return create((CsvReader){
        .arena = arena, .schema = schema, .layout = layout, .totals = totals, .sink = sink});
}
