#include "cli/load/column.h"
#include "cli/load/cell.h"
#include "json/number.h"
#include <glib.h>
#include <stdio.h>

enum {
    SAMPLED_CELLS = 100,
    EARLY_DAY = 20000, /* In 1954. */
    LATE_DAY = 60000,  /* In 2064. */
    READ_NUMBER = READ_DECIMAL_POINT | READ_DECIMAL_COMMA,
    READ_DATE = READ_DAY_FIRST | READ_MONTH_FIRST,
};

/* Only in a typed column: among text, NA may be Namibia. */
static bool is_missing(Str cell)
{
    static const char *const marks[] = {"",     "-",   "NA",      "N/A",     "#N/A",  "NaN",
                                        "null", "\\N", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"};
    if (cell.len && g_ascii_isdigit(cell.ptr[0]))
        return false;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_equals_ignoring_case(cell, str_from(marks[i])))
            return true;
    return false;
}

static bool read_cell(Str cell, unsigned reading, CellValue *value)
{
    value->has_fraction = false;
    if (reading & READ_NUMBER)
        return cell_read_number(cell, reading == READ_DECIMAL_POINT ? '.' : ',', value);
    if (reading & READ_DATE)
        return cell_read_date(cell, reading == READ_DAY_FIRST, value);
    bool yes = str_equals_ignoring_case(cell, STR("true"));
    *value = yes ? (CellValue){.text = "true"} : (CellValue){.text = "false"};
    return reading == READ_BOOL && (yes || str_equals_ignoring_case(cell, STR("false")));
}

static bool looks_numeric(Str cell)
{
    bool has_digit = false;
    for (size_t i = 0; i < cell.len; i++) {
        if (g_ascii_isalpha(cell.ptr[i]))
            return false;
        has_digit |= g_ascii_isdigit(cell.ptr[i]);
    }
    return has_digit;
}

static void note_first(NotedCell *noted, Str cell, CellPlace place)
{
    if (noted->text[0])
        return;
    snprintf(noted->text, sizeof noted->text, "%.*s", STR_ARG(cell));
    noted->place = place;
}

static void note_number(CsvColumn *column, unsigned reading, const CellValue *number)
{
    double value = 0;
    number_parse_double(str_from(number->text), &value);
    column->sums.all[reading == READ_DECIMAL_COMMA] += value;
    column->sums.group[reading == READ_DECIMAL_COMMA] += value;
    column->not_recent_days |= value < EARLY_DAY || value >= LATE_DAY ? reading : 0;
}

void csv_column_survey(CsvColumn *column, Str cell, CellPlace place)
{
    cell = str_trim(cell);
    bool sampling = column->sampled_cells < SAMPLED_CELLS;
    if ((column->readings == READ_TEXT && !sampling) || is_missing(cell))
        return;
    column->sampled_cells += sampling;
    column->numeric_cells += sampling && looks_numeric(cell);
    if (column->readings == READ_TEXT)
        return;
    note_first(&column->first, cell, place);
    CellValue earlier = {0}, value;
    bool doubtful = false;
    for (unsigned reading = 1; reading <= column->readings; reading *= 2) {
        if (!(column->readings & reading))
            continue;
        if (!read_cell(cell, reading, &value)) {
            column->readings &= ~reading;
            continue;
        }
        if (reading & READ_NUMBER)
            note_number(column, reading, &value);
        column->with_fraction |= value.has_fraction ? reading : 0;
        /* 1E+03 has a fraction, but no mark. */
        bool has_comma = reading == READ_DECIMAL_COMMA && strchr(value.text, '.');
        column->has_decimal_comma |= has_comma;
        doubtful |= has_comma || (earlier.text[0] && strcmp(earlier.text, value.text) != 0);
        earlier = value;
    }
    if (doubtful)
        note_first(&column->doubt, cell, place);
    if (column->readings == READ_TEXT)
        note_first(&column->misfit, cell, place);
}

bool csv_column_is_unexpected_text(const CsvColumn *column)
{
    return column->misfit.text[0] && 2 * column->numeric_cells > column->sampled_cells;
}

static bool refuse_doubt(const CsvColumn *column, const char *meanings, const char *options,
                         Error *err)
{
    return error_set(err, ERR_PARSE,
                     "%s: line %zu: [%s] in column [%.*s] is ambiguous: %s. Give %s, or --text to "
                     "keep the column as written",
                     column->doubt.place.file, column->doubt.place.line, column->doubt.text,
                     STR_ARG(column->name), meanings, options);
}

/* A point is a decimal point except in files with semicolons or decimal commas, which come from
 * places that write 1.234,5. A comma is a decimal comma except where commas also separate. */
static bool settle_number(CsvColumn *column, bool beside_commas, Error *err)
{
    bool has_comma = column->has_decimal_comma;
    char separator = column->doubt.place.separator;
    if (column->readings == READ_NUMBER) {
        if (has_comma || (column->doubt.text[0] && (separator == ';' || beside_commas)))
            return refuse_doubt(column, "the mark may set off decimals or thousands",
                                "--decimal point or --decimal comma", err);
        column->readings = READ_DECIMAL_POINT;
    } else if (column->readings == READ_DECIMAL_COMMA && !column->comma_is_declared) {
        if (has_comma && separator == ',')
            return refuse_doubt(column, "it may be a number or a list", "--decimal comma", err);
        if (!has_comma)
            column->readings = READ_TEXT; /* Such as 192.168.100.200. */
    }
    return true;
}

static bool is_named_as_date(Str name)
{
    static const char pattern[] = "(?<![A-Za-z])(?i:date|datum|fecha)(?![a-z])|[a-z]Date(?![a-z])";
    char *text = g_strndup(name.ptr, name.len);
    bool matches = g_regex_match_simple(pattern, text, 0, 0);
    g_free(text);
    return matches;
}

/* Programs count days from several epochs, so this is never guessed. */
static bool settle_serials(CsvColumn *column, Error *err)
{
    if (column->serials != SERIALS_UNDECLARED || !(column->readings & READ_NUMBER) ||
        column->readings & column->not_recent_days || !is_named_as_date(column->name))
        return true;
    column->doubt = column->first;
    return refuse_doubt(column, "it may be a date as a spreadsheet counts days",
                        "--serial-dates with the column's name, or with none", err);
}

bool csv_column_settle(CsvColumn *column, bool beside_commas, Error *err)
{
    if (column->sampled_cells == 0)
        column->readings = READ_TEXT;
    if (column->readings != READ_DATE)
        return settle_number(column, beside_commas, err) && settle_serials(column, err);
    column->readings = READ_DAY_FIRST;
    return !column->doubt.text[0] || refuse_doubt(column, "the day or the month may come first",
                                                  "--date-order dmy or --date-order mdy", err);
}

void csv_column_write(const CsvColumn *column, Str cell, JsonWriter *out)
{
    Str trimmed = str_trim(cell);
    bool typed = column->readings != READ_TEXT;
    if (typed ? is_missing(trimmed) : trimmed.len == 0)
        return;
    json_key_str(out, column->name);
    CellValue value;
    if (!typed || !read_cell(trimmed, column->readings, &value)) {
        json_string(out, cell);
    } else if (column->readings & READ_DATE ||
               (column->serials == SERIALS_DECLARED && column->readings & READ_NUMBER)) {
        if (column->readings & READ_NUMBER && !cell_serial_to_date(&value))
            json_string(out, cell);
        else
            json_string(out, str_from(value.text));
    } else {
        json_raw(out, str_from(value.text));
        /* The first value decides the field's type, so a whole one must not look like a long. */
        if (column->with_fraction & column->readings && !value.has_fraction)
            buf_append_str(&out->buf, STR(".0"));
    }
}
