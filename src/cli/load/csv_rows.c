#include "cli/load/csv_rows.h"
#include "base/buf.h"
#include "base/vec.h"
#include <csv.h>

enum { CELL_GROWTH_BYTES = 256 << 10, MAX_COLUMNS = 100000, SAMPLE_ROWS = 100 };

typedef struct CsvRows {
    Reader base;
    Arena *arena;
    struct csv_parser parser;
    CsvRowHandler handle;
    void *context;
    Buf text;       /* The row's cells, end to end. */
    VEC(Str) cells; /* Just their lengths, until the row ends. */
    size_t line, row_line, row_bytes;
    bool after_return;
    bool failed;
    Error *err;
} CsvRows;

static void on_cell(void *text, size_t len, void *context)
{
    CsvRows *rows = context;
    if (rows->cells.len == MAX_COLUMNS && !rows->failed)
        rows->failed = !error_set(rows->err, ERR_TOO_LARGE, "line %zu: more than %d columns",
                                  rows->row_line, MAX_COLUMNS);
    buf_append(&rows->text, text, len);
    vec_push(rows->arena, &rows->cells, (Str){NULL, len});
}

static void on_row(int terminator UNUSED, void *context)
{
    CsvRows *rows = context;
    StrList cells = {rows->cells.items, 0};
    const char *at = buf_reserve(&rows->text, 0) - rows->text.len;
    for (size_t i = 0; i < rows->cells.len; i++) {
        cells.items[i].ptr = at;
        at += cells.items[i].len;
        if (str_trim(cells.items[i]).len)
            cells.len = i + 1;
    }
    rows->failed = rows->failed || !rows->handle(rows->context, rows->row_line, cells, rows->err);
    rows->text.len = rows->cells.len = rows->row_bytes = 0;
}

/* libcsv counts no lines, so it is given one at a time. */
static bool feed_line(CsvRows *rows, Str line, Error *err)
{
    if (rows->row_bytes == 0)
        rows->row_line = rows->line;
    if (rows->row_bytes || str_trim(line).len)
        rows->row_bytes += line.len;
    if (!reader_check_size(rows->row_bytes, rows->row_line, err))
        return false;
    if (csv_parse(&rows->parser, line.ptr, line.len, on_cell, on_row, rows) != line.len)
        return error_set(err, ERR_PARSE, "line %zu: %s", rows->row_line,
                         csv_strerror(csv_error(&rows->parser)));
    char last = line.ptr[line.len - 1];
    rows->line += last == '\r' || (last == '\n' && !(rows->after_return && line.len == 1));
    rows->after_return = last == '\r';
    return !rows->failed;
}

static bool feed(Reader *base, Str chunk, Error *err)
{
    CsvRows *rows = (CsvRows *)base;
    rows->err = err;
    if (chunk.len == 0) {
        csv_set_opts(&rows->parser, CSV_STRICT | CSV_STRICT_FINI);
        if (csv_fini(&rows->parser, on_cell, on_row, rows) != 0)
            return error_set(err, ERR_PARSE, "line %zu: a quote is never closed", rows->row_line);
    }
    for (size_t len; chunk.len; chunk = str_skip(chunk, len)) {
        for (len = 1; len < chunk.len && chunk.ptr[len - 1] != '\n' && chunk.ptr[len - 1] != '\r';)
            len++;
        if (!feed_line(rows, str_slice(chunk, 0, len), err))
            return false;
    }
    return !rows->failed;
}

static void release_parser(void *parser)
{
    csv_free(parser);
}

Reader *csv_rows_create(Arena *arena, char separator, CsvRowHandler handle, void *context)
{
    CsvRows *rows = arena_new(arena, CsvRows);
    *rows = (CsvRows){
        .base.feed = feed, .arena = arena, .handle = handle, .context = context, .line = 1};
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_blk_size(&rows->parser, CELL_GROWTH_BYTES);
    arena_defer(arena, release_parser, &rows->parser);
    arena_defer(arena, reader_release_buf, &rows->text);
    return &rows->base;
}

/* The first rows that are not empty, as one separator splits them. */
typedef struct Sample {
    struct {
        size_t line, width, filled;
    } rows[SAMPLE_ROWS];
    size_t len;
    size_t from_line;
    size_t width, rows_of_width; /* The most common one. */
    size_t split_rows;
} Sample;

static bool add_to_sample(void *context, size_t line, StrList cells, Error *err UNUSED)
{
    Sample *sample = context;
    if (cells.len == 0 || line < sample->from_line)
        return true;
    sample->rows[sample->len].line = line;
    sample->rows[sample->len].width = cells.len;
    VEC_FOR_EACH(cell, &cells)
        sample->rows[sample->len].filled += cell->len > 0;
    sample->split_rows += cells.len > 1;
    return ++sample->len < SAMPLE_ROWS;
}

static Sample take_sample(Str head, char separator, size_t from_line)
{
    Sample sample = {.from_line = from_line};
    Arena *arena = arena_create(NULL);
    Reader *rows = csv_rows_create(arena, separator, add_to_sample, &sample);
    Error ignored;
    if (rows->feed(rows, head, &ignored))
        rows->feed(rows, STR_NONE, &ignored);
    arena_free(arena);
    for (size_t i = 0; i < sample.len; i++) {
        size_t width = sample.rows[i].width, count = 0;
        for (size_t j = 0; j < sample.len; j++)
            count += sample.rows[j].width == width;
        if (count > sample.rows_of_width ||
            (count == sample.rows_of_width && width > sample.width)) {
            sample.width = width;
            sample.rows_of_width = count;
        }
    }
    return sample;
}

/* A title is narrower than the table, and is mostly empty or has an empty row below it. */
static size_t find_header(const Sample *sample)
{
    size_t at = 0;
    while (at + 1 < sample->len && sample->rows[at].width < sample->width &&
           (sample->rows[at].filled * 2 <= sample->width ||
            sample->rows[at + 1].line > sample->rows[at].line + 1))
        at++;
    return at;
}

/* The right separator splits the header, and gives the most rows the same width. */
static size_t score(const Sample *sample)
{
    if (sample->rows[find_header(sample)].width < 2)
        return 0;
    return 1 + sample->split_rows + (sample->width > 1 ? sample->rows_of_width : 0);
}

CsvLayout csv_find_layout(Str head, CsvLayout layout)
{
    size_t from_line = layout.header_line;
    if (str_starts_with(head, STR("sep=")) && head.len > 5 && (uint8_t)head.ptr[5] < ' ') {
        from_line = MAX(from_line, 2); /* Excel's own declaration. */
        if (!layout.separator)
            layout.separator = head.ptr[4];
    }
    Str candidates = layout.separator ? (Str){&layout.separator, 1} : STR(",\t;|");
    Sample best = take_sample(head, candidates.ptr[0], from_line);
    char separator = candidates.ptr[0];
    for (size_t i = 1; i < candidates.len; i++) {
        Sample sample = take_sample(head, candidates.ptr[i], from_line);
        if (score(&sample) > score(&best) ||
            (score(&sample) == score(&best) && score(&best) && sample.width > best.width)) {
            best = sample;
            separator = candidates.ptr[i];
        }
    }
    size_t header_line = layout.header_line;
    return (CsvLayout){separator, header_line ? header_line : best.rows[find_header(&best)].line};
}
