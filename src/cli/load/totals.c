#include "cli/load/totals.h"
#include "cli/load/cell.h"
#include "json/number.h"
#include <math.h>

/* A total is of the exact values, and the cells may show rounded ones. */
static const double TOLERANCE = 1e-3;

static bool is_label_word(Str word)
{
    static const char *const words[] = {"total",  "totals", "subtotal", "sum",   "summe",
                                        "gesamt", "totale", "totaal",   "summa", "suma"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equals_ignoring_case(word, str_from(words[i])))
            return true;
    return false;
}

/* Such as `Total:`, `Total 2024` and `Grand Total`. */
static bool is_label(Str cell)
{
    cell.len -= str_ends_with(cell, STR(":"));
    size_t first_end = str_find(cell, ' ');
    return first_end == STR_NOT_FOUND
               ? is_label_word(cell)
               : is_label_word(str_slice(cell, 0, first_end)) ||
                     is_label_word(str_skip(cell, str_find_last(cell, ' ') + 1));
}

static bool is_near(double value, double sum)
{
    return sum != 0 && fabs(value - sum) <= TOLERANCE * fabs(sum);
}

static bool holds_sum(const CsvColumn *column, Str cell)
{
    for (int comma = 0; comma < 2; comma++) {
        CellValue number;
        double value;
        if (column->readings & (comma ? READ_DECIMAL_COMMA : READ_DECIMAL_POINT) &&
            cell_read_number(cell, comma ? ',' : '.', &number) &&
            number_parse_double(str_from(number.text), &value) &&
            (is_near(value, column->sums.all[comma]) || is_near(value, column->sums.group[comma])))
            return true;
    }
    return false;
}

bool totals_take_row(CsvColumn *const *columns, size_t count, StrList cells)
{
    size_t at = 0;
    while (at + 1 < cells.len && str_trim(cells.items[at]).len == 0)
        at++;
    if (!is_label(str_trim(cells.items[at])))
        return false;
    while (at < cells.len && !holds_sum(columns[at], str_trim(cells.items[at])))
        at++;
    for (size_t i = 0; at < cells.len && i < count; i++)
        columns[i]->sums.group[0] = columns[i]->sums.group[1] = 0;
    return at < cells.len;
}
