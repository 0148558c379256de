#include "cli/search/table.h"
#include "base/vec.h"
#include <glib.h>

enum { GAP = 2, NARROWEST = 14, CELL_MAX_BYTES = 2048 };

typedef struct TableColumn {
    Str *cells; /* The heading, then the rows. */
    bool has_text;
    size_t wanted, width;
} TableColumn;

static Str printable(Arena *arena, Str before, Str text)
{
    char flat[CELL_MAX_BYTES];
    size_t len = MIN(text.len, sizeof flat);
    for (size_t i = 0; i < len; i++)
        flat[i] = g_ascii_isspace(text.ptr[i]) ? (char)' ' : text.ptr[i];
    Buf out = {0};
    if (before.len)
        buf_format(&out, "%.*s, ", STR_ARG(before));
    buf_append_printable(&out, (Str){flat, len});
    return buf_move_to_arena(&out, arena);
}

static TableColumn *column_named(Table *table, Str name)
{
    TableColumn *column = str_map_get(&table->columns, name);
    if (column)
        return column;
    column = arena_new(table->arena, TableColumn);
    column->cells = arena_array(table->arena, Str, table->row_count + 1);
    column->cells[0] = printable(table->arena, STR_NONE, name);
    str_map_put(table->arena, &table->columns, arena_copy_str(table->arena, name), column);
    return column;
}

void table_add_column(Table *table, Str name)
{
    column_named(table, name);
}

void table_add_value(Table *table, size_t row, Str name, Str value, bool is_number)
{
    TableColumn *column = column_named(table, name);
    Str *cell = &column->cells[row + 1];
    column->has_text |= !is_number || cell->len;
    if (cell->len < CELL_MAX_BYTES)
        *cell = printable(table->arena, *cell, value);
}

/* The longest start of `text` that takes at most `*width` cells, which becomes what it does take.
 */
static Str fit(Str text, size_t *width)
{
    size_t used = 0, len = 0;
    for (; len < text.len; len += str_utf8_char_len(str_skip(text, len))) {
        gunichar c = g_utf8_get_char(text.ptr + len);
        size_t cells = g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
        if (used + cells > *width)
            break;
        used += cells;
    }
    *width = used;
    return str_slice(text, 0, len);
}

static TableColumn *column_at(const Table *table, size_t at)
{
    return table->columns.items[at].value;
}

/* Gives each column that fits its least width, then shares out the rest. Returns how many fit. */
static size_t share_width(const Table *table, size_t width)
{
    size_t count = 0, left = width + GAP;
    for (; count < table->columns.len; count++) {
        TableColumn *column = column_at(table, count);
        column->wanted = 1;
        for (size_t row = 0; row <= table->row_count; row++) {
            size_t cells = SIZE_MAX;
            fit(column->cells[row], &cells);
            column->wanted = MAX(column->wanted, cells);
        }
        /* A cut number would be a wrong one. */
        column->width = column->has_text ? MIN(column->wanted, NARROWEST) : column->wanted;
        if (count && column->width + GAP > left)
            break;
        left -= MIN(left, column->width + GAP);
    }
    for (size_t before = 0; left && left != before;) {
        before = left;
        for (size_t i = 0; left && i < count; i++) {
            TableColumn *column = column_at(table, i);
            size_t extra = column->width < column->wanted;
            column->width += extra;
            left -= extra;
        }
    }
    return count;
}

static void render_cell(const TableColumn *column, Str text, Buf *out)
{
    size_t used = column->width;
    Str shown = fit(text, &used);
    bool cut = shown.len < text.len;
    if (cut) {
        used = column->width - 1;
        shown = fit(text, &used);
    }
    int padding = (int)(column->width - used - cut), before = column->has_text ? 0 : padding;
    buf_format(out, "%*s%.*s%s%*s", before, "", STR_ARG(shown), cut ? "…" : "",
               padding - before + GAP, "");
}

static void end_line(Buf *out)
{
    while (out->len && out->data[out->len - 1] == ' ')
        out->len--;
    buf_append_char(out, '\n');
}

static void render_rule(const Table *table, size_t count, Buf *out)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t cell = 0; cell < column_at(table, i)->width; cell++)
            buf_append_str(out, STR("─"));
        buf_format(out, "%*s", GAP, "");
    }
    end_line(out);
}

void table_render(Table *table, size_t width, Buf *out)
{
    size_t count = share_width(table, width), hidden = table->columns.len - count;
    for (size_t row = 0; row <= table->row_count; row++) {
        for (size_t i = 0; i < count; i++)
            render_cell(column_at(table, i), column_at(table, i)->cells[row], out);
        end_line(out);
        if (row == 0)
            render_rule(table, count, out);
    }
    if (hidden)
        buf_format(out, "%zu more field%s: see --fields and --json\n", hidden,
                   hidden == 1 ? "" : "s");
}
