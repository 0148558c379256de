#include "rest/cat/table.h"
#include "base/units.h"
#include "rest/media.h"
#include <inttypes.h>
#include <stdlib.h>

void cat_text(CatTable *table, Str text)
{
    vec_push(table->call->arena, &table->cells, (CatCell){.text = text, .present = true});
}

void cat_number(CatTable *table, int64_t number)
{
    vec_push(table->call->arena, &table->cells, (CatCell){.number = number, .present = true});
}

void cat_nothing(CatTable *table)
{
    vec_push(table->call->arena, &table->cells, (CatCell){0});
}

typedef struct Choice {
    size_t column;
    Str title;
    bool descending;
} Choice;

typedef VEC(Choice) Choices;

typedef struct Layout {
    const CatTable *table;
    Choices shown, order;
    VEC(const CatCell *) rows;
} Layout;

static bool is_called(const CatColumn *column, Str name)
{
    for (Str rest = str_from(column->aliases), alias; str_split_next(&rest, ',', &alias);)
        if (str_equals(alias, name))
            return true;
    return str_is(name, column->name);
}

static bool choose_columns(Layout *layout, Error *err)
{
    const CatTable *table = layout->table;
    Arena *arena = table->call->arena;
    StrList names = rest_param_list(table->call, "h");
    for (size_t i = 0; names.len == 0 && i < table->column_count; i++)
        if (!table->columns[i].optional)
            vec_push(arena, &layout->shown,
                     (Choice){.column = i, .title = str_from(table->columns[i].name)});
    VEC_FOR_EACH(name, &names) {
        size_t before = layout->shown.len;
        for (size_t i = 0; i < table->column_count; i++) {
            Str own = str_from(table->columns[i].name);
            if (is_called(&table->columns[i], *name))
                vec_push(arena, &layout->shown, (Choice){.column = i, .title = *name});
            else if (str_matches_glob(own, *name))
                vec_push(arena, &layout->shown, (Choice){.column = i, .title = own});
        }
        if (layout->shown.len == before && !expression_is_wildcard(*name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "there is no column [%.*s]; [help] lists them", STR_ARG(*name));
    }
    return true;
}

static bool choose_order(Layout *layout, Error *err)
{
    const CatTable *table = layout->table;
    StrList keys = rest_param_list(table->call, "s");
    VEC_FOR_EACH(key, &keys) {
        Choice choice = {.descending = str_ends_with(*key, STR(":desc"))};
        Str name = choice.descending || str_ends_with(*key, STR(":asc"))
                       ? str_slice(*key, 0, str_find_last(*key, ':'))
                       : *key;
        while (choice.column < table->column_count &&
               !is_called(&table->columns[choice.column], name))
            choice.column++;
        if (choice.column == table->column_count)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unable to sort by unknown sort key `%.*s`",
                             STR_ARG(name));
        vec_push(table->call->arena, &layout->order, choice);
    }
    return true;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const Layout *layout = context;
    const CatCell *a = *(const CatCell *const *)left, *b = *(const CatCell *const *)right;
    VEC_FOR_EACH(key, &layout->order) {
        size_t i = key->column;
        int order = layout->table->columns[i].kind == CAT_TEXT ? str_compare(a[i].text, b[i].text)
                                                               : COMPARE(a[i].number, b[i].number);
        if (order)
            return key->descending ? -order : order;
    }
    return COMPARE(a, b);
}

/* Gives every number its text. */
static bool print_numbers(CatTable *table, Error *err)
{
    int unit = -1;
    if (!rest_param_choice(table->call, "bytes",
                           (const char *const[]){"b", "kb", "mb", "gb", "tb", "pb", NULL}, &unit,
                           err))
        return false;
    for (size_t i = 0; i < table->cells.len; i++) {
        CatCell *cell = &table->cells.items[i];
        CatKind kind = table->columns[i % table->column_count].kind;
        if (kind == CAT_TEXT || !cell->present)
            continue;
        if (kind == CAT_BYTES && unit < 0)
            cell->text =
                arena_format(table->call->arena, "%s", units_format_bytes(cell->number).text);
        else
            cell->text =
                arena_format(table->call->arena, "%" PRId64,
                             kind == CAT_BYTES ? cell->number >> (10 * unit) : cell->number);
    }
    return true;
}

static void write_json(const Layout *layout, JsonWriter *out)
{
    json_begin_array(out);
    VEC_FOR_EACH(row, &layout->rows) {
        json_begin_object(out);
        VEC_FOR_EACH(choice, &layout->shown) {
            const CatCell *cell = &(*row)[choice->column];
            json_key_str(out, choice->title);
            if (cell->present)
                json_string(out, cell->text);
            else
                json_null(out);
        }
        json_end_object(out);
    }
    json_end_array(out);
}

/* A NULL `row` gives the titles. */
static void write_line(const Layout *layout, const CatCell *row, const int *widths, Buf *out)
{
    for (size_t i = 0; i < layout->shown.len; i++) {
        const Choice *choice = &layout->shown.items[i];
        Str text = row ? row[choice->column].text : choice->title;
        bool last = i + 1 == layout->shown.len;
        bool right_aligned = row && layout->table->columns[choice->column].kind != CAT_TEXT;
        buf_format(out, "%*.*s%c",
                   right_aligned ? widths[i]
                   : last        ? 0
                                 : -widths[i],
                   STR_ARG(text), last ? '\n' : ' ');
    }
}

static void write_text(const Layout *layout, bool titles, Buf *out)
{
    int *widths = arena_array(layout->table->call->arena, int, layout->shown.len);
    for (size_t i = 0; i < layout->shown.len; i++) {
        widths[i] = titles ? (int)layout->shown.items[i].title.len : 0;
        VEC_FOR_EACH(row, &layout->rows)
            widths[i] = MAX(widths[i], (int)(*row)[layout->shown.items[i].column].text.len);
    }
    if (titles)
        write_line(layout, NULL, widths, out);
    VEC_FOR_EACH(row, &layout->rows)
        write_line(layout, *row, widths, out);
}

static void write_help(const CatTable *table, Buf *out)
{
    int name_width = 0, alias_width = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        name_width = MAX(name_width, (int)strlen(table->columns[i].name));
        alias_width = MAX(alias_width, (int)strlen(table->columns[i].aliases));
    }
    for (const CatColumn *column = table->columns; column < table->columns + table->column_count;
         column++)
        buf_format(out, "%-*s | %-*s | %s\n", name_width, column->name, alias_width,
                   column->aliases, column->description);
}

bool cat_reply(CatTable *table, Error *err)
{
    RestCall *call = table->call;
    Layout layout = {.table = table};
    bool titles = false, help = false;
    if (!rest_param_bool(call, "v", &titles, err) || !rest_param_bool(call, "help", &help, err) ||
        !choose_columns(&layout, err) || !choose_order(&layout, err) || !print_numbers(table, err))
        return false;
    for (size_t i = 0; i < table->cells.len; i += table->column_count)
        vec_push(call->arena, &layout.rows, table->cells.items + i);
    if (layout.rows.len)
        qsort_r(layout.rows.items, layout.rows.len, sizeof(CatCell *), compare_rows, &layout);

    Str format = rest_param(call, "format");
    call->plain_text =
        help || (format.ptr ? !str_is(format, "json") : !media_prefers_json(call->request));
    if (help)
        write_help(table, &call->out.buf);
    else if (call->plain_text)
        write_text(&layout, titles, &call->out.buf);
    else
        write_json(&layout, &call->out);
    return true;
}
