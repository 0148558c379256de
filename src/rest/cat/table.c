#include "rest/cat/table.h"
#include "base/units.h"
#include "rest/media.h"
#include <inttypes.h>
#include <math.h>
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

/* It sorts by its digits, read as an integer. */
void cat_decimal(CatTable *table, double number, int decimals, const char *suffix)
{
    Arena *arena = table->call->arena;
    vec_push(arena, &table->cells,
             (CatCell){.text = arena_format(arena, "%.*f%s", decimals, number, suffix),
                       .number = llround(number * pow(10, decimals)),
                       .present = true});
}

void cat_text_if(CatTable *table, bool present, Str text)
{
    if (present)
        cat_text(table, text);
    else
        cat_nothing(table);
}

void cat_numbers(CatTable *table, bool present, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(table->call->arena, &table->cells,
                 (CatCell){.number = present ? numbers[i] : 0, .present = present});
}

void cat_json(CatTable *table, const Json *scalar)
{
    if (scalar && scalar->type == JSON_INT)
        cat_number(table, scalar->integer);
    else if (scalar && scalar->type == JSON_REAL)
        cat_decimal(table, scalar->real, 2, "");
    else
        cat_text_if(table, scalar != NULL, scalar ? scalar->text : STR_NONE);
}

void cat_moment(CatTable *table, int64_t millis)
{
    int64_t seconds = millis / 1000;
    cat_number(table, seconds);
    cat_text(table, arena_format(table->call->arena, "%02d:%02d:%02d", (int)(seconds / 3600 % 24),
                                 (int)(seconds / 60 % 60), (int)(seconds % 60)));
}

Str cat_printable(const CatTable *table, Str text)
{
    Buf printable = {0};
    buf_append_printable(&printable, text);
    return buf_move_to_arena(&printable, table->call->arena);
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

/* A unit is negative if none was asked for. */
static Str print_number(int64_t number, CatKind kind, int byte_unit, int time_unit, Arena *arena)
{
    static const double per_milli[] = {1e6, 1e3, 1};
    static const int64_t millis_in[] = {1000, 60000, 3600000, 86400000};
    if (kind == CAT_BYTES && byte_unit < 0)
        return arena_format(arena, "%s", units_format_bytes(number).text);
    if (kind == CAT_MILLIS && time_unit < 0)
        return arena_format(arena, "%s", number ? units_format_millis(number).text : "0s");
    if (kind == CAT_MILLIS && time_unit < (int)COUNT_OF(per_milli))
        return arena_format(arena, "%.0f", (double)number * per_milli[time_unit]);
    if (kind == CAT_MILLIS)
        number /= millis_in[time_unit - (int)COUNT_OF(per_milli)];
    return arena_format(arena, "%" PRId64, kind == CAT_BYTES ? number >> (10 * byte_unit) : number);
}

/* Gives the numbers that are shown their text. */
static bool print_numbers(CatTable *table, Choices shown, Error *err)
{
    static const char *const byte_units[] = {"b", "kb", "mb", "gb", "tb", "pb", NULL};
    static const char *const time_units[] = {"nanos", "micros", "ms", "s", "m", "h", "d", NULL};
    int byte_unit = -1, time_unit = -1;
    if (!rest_param_choice(table->call, "bytes", byte_units, &byte_unit, err) ||
        !rest_param_choice(table->call, "time", time_units, &time_unit, err))
        return false;
    VEC_FOR_EACH(choice, &shown) {
        CatKind kind = table->columns[choice->column].kind;
        for (size_t i = choice->column; i < table->cells.len; i += table->column_count) {
            CatCell *cell = &table->cells.items[i];
            if (kind != CAT_TEXT && cell->present && !cell->text.ptr)
                cell->text =
                    print_number(cell->number, kind, byte_unit, time_unit, table->call->arena);
        }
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
        !choose_columns(&layout, err) || !choose_order(&layout, err) ||
        !print_numbers(table, layout.shown, err))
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
