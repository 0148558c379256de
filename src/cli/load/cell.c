#include "cli/load/cell.h"
#include "json/number.h"
#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

/* Leaves room for what is added to it. */
enum { LONGEST_CELL = CELL_TEXT_MAX - 16 };
/* Stands for a no-break space, which groups thousands where a plain one may split a phone number.
 */
enum { NO_BREAK = '\x1F' };

static size_t copy_digits(const char **in, char **out)
{
    size_t count = 0;
    for (; g_ascii_isdigit(**in); count++)
        *(*out)++ = *(*in)++;
    return count;
}

static bool terminate(Str cell, char text[CELL_TEXT_MAX])
{
    if (cell.len == 0 || cell.len > LONGEST_CELL || str_find(cell, '\0') != STR_NOT_FOUND)
        return false;
    memcpy(text, cell.ptr, cell.len);
    text[cell.len] = '\0';
    return true;
}

/* Folds the minus sign, no-break spaces and full-width digits to ASCII. */
static bool fold_to_ascii(char text[CELL_TEXT_MAX])
{
    if (g_str_is_ascii(text))
        return true;
    char *out = text;
    for (const char *in = text; *in;) {
        gunichar c = g_utf8_get_char_validated(in, -1);
        if (c >= 0xFF01 && c <= 0xFF5E)
            c -= 0xFF01 - '!';
        c = c == 0x2212 ? '-' : c == 0xA0 || c == 0x202F ? NO_BREAK : c;
        if (c >= 0x80)
            return false;
        in = g_utf8_next_char(in);
        *out++ = (char)c;
    }
    *out = '\0';
    return true;
}

/* Accountants write -5.25 as (5.25) or 5.25-. Without decimals these may be codes. */
static void move_sign_to_front(char *text, char decimal_mark)
{
    size_t last = strlen(text) - 1;
    bool bracketed = text[0] == '(' && text[last] == ')';
    if ((!bracketed && text[last] != '-') || !strchr(text, decimal_mark))
        return;
    if (bracketed)
        text[last] = '\0';
    else
        memmove(text + 1, text, last);
    text[0] = '-';
}

static bool copy_whole_part(const char **in, char **out, char decimal_mark)
{
    char group_mark = decimal_mark == '.' ? ',' : '.', first = **in;
    size_t count = copy_digits(in, out);
    if (count == 0) {
        *(*out)++ = '0';
        return first == decimal_mark;
    }
    if (first == '0')
        return count == 1;
    while (count <= 3 && (**in == group_mark || **in == NO_BREAK)) {
        ++*in;
        if (copy_digits(in, out) != 3)
            return false;
    }
    return true;
}

bool cell_read_number(Str cell, char decimal_mark, CellValue *value)
{
    char text[CELL_TEXT_MAX] = {0}, *out = value->text;
    const char *in = text;
    if (!terminate(cell, text) || !fold_to_ascii(text))
        return false;
    move_sign_to_front(text, decimal_mark);
    if (*in == '-')
        *out++ = *in++;
    if (!copy_whole_part(&in, &out, decimal_mark))
        return false;
    value->has_fraction = *in == decimal_mark;
    if (value->has_fraction) {
        in++;
        *out++ = '.';
        if (copy_digits(&in, &out) == 0)
            return false;
    }
    /* Without a fraction or a sign, 12e3 is more likely a code. */
    if ((*in == 'e' || *in == 'E') && (value->has_fraction || in[1] == '+' || in[1] == '-')) {
        value->has_fraction = true;
        out = stpcpy(out, in);
    } else if (*in) {
        return false;
    }
    *out = '\0';
    Str number = {value->text, (size_t)(out - value->text)};
    int64_t whole;
    double real;
    return value->has_fraction ? number_parse_double(number, &real) && fabs(real) <= FLT_MAX
                               : str_to_int64(number, &whole);
}

/* Returns what follows the first format that fits, or NULL. */
static const char *read_day(const char *text, const char *const *formats, struct tm *time)
{
    for (; *formats; formats++) {
        const char *rest = strptime(text, *formats, time);
        int year = time->tm_year + 1900;
        if (rest && year >= 1000 &&
            g_date_valid_dmy((GDateDay)time->tm_mday, (GDateMonth)(time->tm_mon + 1),
                             (GDateYear)year))
            return rest;
    }
    return NULL;
}

static const char *read_time(const char *text, struct tm *time)
{
    static const char *const formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        time->tm_sec = 0;
        const char *rest = strptime(text, formats[i], time);
        if (rest)
            return time->tm_sec < 60 ? rest : NULL;
    }
    return NULL;
}

static bool copy_fraction_and_zone(const char *in, char *out)
{
    if (*in == '.') {
        *out++ = *in++;
        size_t digits = copy_digits(&in, &out);
        if (digits == 0 || digits > 9)
            return false;
    }
    in += *in == ' ';
    struct tm ignored = {0};
    if (strcmp(in, "UTC") == 0)
        in = "Z";
    const char *rest = *in ? strptime(in, "%z", &ignored) : in;
    memcpy(out, in, strlen(in) + 1);
    return rest && !*rest;
}

bool cell_read_date(Str cell, bool day_first, CellValue *value)
{
    static const char *const unmistakable[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                                               "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL};
    static const char *const by_order[2][4] = {{"%m/%d/%Y", "%m-%d-%Y", NULL},
                                               {"%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", NULL}};
    char text[CELL_TEXT_MAX] = {0};
    struct tm time = {0};
    if (!terminate(cell, text))
        return false;
    const char *rest = read_day(text, unmistakable, &time);
    if (!rest && !(rest = read_day(text, by_order[day_first], &time)))
        return false;
    if (!*rest)
        return strftime(value->text, CELL_TEXT_MAX, "%Y-%m-%d", &time) > 0;
    if ((*rest != 'T' && *rest != ' ') || !(rest = read_time(rest + 1, &time)))
        return false;
    size_t len = strftime(value->text, CELL_TEXT_MAX, "%Y-%m-%dT%H:%M:%S", &time);
    return copy_fraction_and_zone(rest, value->text + len);
}

bool cell_serial_to_date(CellValue *value)
{
    /* Spreadsheets disagree on the days before March 1900. */
    enum { FIRST_DAY = 61, LAST_DAY = 2958465, DAY_OF_1970 = 25569, DAY_SECONDS = 86400 };
    double days;
    if (!number_parse_double(str_from(value->text), &days) || days < FIRST_DAY || days > LAST_DAY)
        return false;
    time_t seconds = llround((days - DAY_OF_1970) * DAY_SECONDS);
    struct tm time;
    gmtime_r(&seconds, &time);
    return (value->has_fraction ? strftime(value->text, CELL_TEXT_MAX, "%Y-%m-%dT%H:%M:%S", &time)
                                : strftime(value->text, CELL_TEXT_MAX, "%Y-%m-%d", &time)) > 0;
}
