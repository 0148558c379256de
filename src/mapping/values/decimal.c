#include "mapping/values/decimal.h"
#include "codec/date/calendar.h"
#include "mapping/values/take.h"
#include "json/number.h"
#include <math.h>
#include <stdlib.h>

enum { PATTERN_MAX = 256, DOUBLE_DIGITS = 17 };

typedef struct Affixes {
    Str prefix, suffix; /* Still quoted. */
} Affixes;

typedef struct Layout {
    Affixes positive, negative;
    bool has_negative, always_point;
    int min_integer, max_integer, min_fraction, max_fraction;
    int group;           /* Digits between commas; 0 for none. */
    int exponent_digits; /* 0 for plain notation. */
    int multiplier;
} Layout;

static Str take_affix(Str *rest, Layout *layout)
{
    size_t len = 0;
    for (bool quoted = false; len < rest->len; len++) {
        char c = rest->ptr[len];
        quoted ^= c == '\'';
        if (!quoted && c && strchr("0#,.;", c))
            break;
        if (!quoted && c == '%')
            layout->multiplier = 100;
    }
    Str affix = str_slice(*rest, 0, len);
    *rest = str_skip(*rest, len);
    return affix;
}

/* Optional digits, then required ones, with commas among them. */
static void take_integer_digits(Str *rest, Layout *layout)
{
    for (int comma_at = -1;;) {
        if (take_char(rest, ','))
            comma_at = layout->max_integer;
        else if (take_char(rest, '0'))
            layout->min_integer++, layout->max_integer++;
        else if (layout->min_integer == 0 && take_char(rest, '#'))
            layout->max_integer++;
        else
            return;
        layout->group = comma_at < 0 ? 0 : layout->max_integer - comma_at;
    }
}

static Affixes take_subpattern(Str *rest, Layout *layout)
{
    Str prefix = take_affix(rest, layout);
    take_integer_digits(rest, layout);
    if (take_char(rest, '.')) {
        while (take_char(rest, '0'))
            layout->min_fraction++;
        layout->max_fraction = layout->min_fraction;
        while (take_char(rest, '#'))
            layout->max_fraction++;
        layout->always_point = layout->max_fraction == 0;
        /* Java reads `#.##` as `0.##`, and `.##` as `.0#`. */
        if (!layout->min_integer && !layout->min_fraction) {
            layout->min_integer = layout->max_integer > 0;
            layout->min_fraction = !layout->max_integer && layout->max_fraction;
        }
    }
    if (str_starts_with(*rest, STR("E0")) && take_char(rest, 'E'))
        while (take_char(rest, '0'))
            layout->exponent_digits++;
    return (Affixes){prefix, take_affix(rest, layout)};
}

static bool parse_layout(Str pattern, Layout *layout)
{
    *layout = (Layout){.multiplier = 1};
    layout->positive = layout->negative = take_subpattern(&pattern, layout);
    layout->has_negative = take_char(&pattern, ';') && pattern.len;
    if (layout->has_negative)
        layout->negative = take_subpattern(&pattern, &(Layout){0});
    return pattern.len == 0;
}

bool decimal_check(Str pattern, Error *err)
{
    Layout layout;
    return (pattern.len <= PATTERN_MAX && parse_layout(pattern, &layout)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Malformed pattern \"%.*s\"", STR_ARG(pattern));
}

static void print_affix(Str affix, Buf *out)
{
    while (affix.len) {
        if (take_char(&affix, '\'') && !str_starts_with(affix, STR("'")))
            continue;
        buf_append_char(out, affix.ptr[0]);
        affix = str_skip(affix, 1);
    }
}

static void print_prefix(const Layout *layout, bool negative, Buf *out)
{
    if (negative && !layout->has_negative)
        buf_append_char(out, '-');
    print_affix(negative ? layout->negative.prefix : layout->positive.prefix, out);
}

/* The value is 0.`text` times ten to the `point`. Zeros follow for ever. */
typedef struct Digits {
    Buf text;
    int point;
} Digits;

static void digits_from(Digits *digits, long double magnitude, int precision, bool scientific)
{
    Buf *text = &digits->text;
    text->len = 0;
    buf_format(text, scientific ? "%#.*Le" : "%#.*Lf", precision, magnitude);
    buf_append_char(text, '\0');
    const char *exponent = strchr(text->data, 'e'), *point = strchr(text->data, '.');
    digits->point =
        (int)(point - text->data) + (exponent ? (int)strtol(exponent + 1, NULL, 10) : 0);
    size_t len = 0;
    for (const char *c = text->data; *c && c != exponent; c++) {
        if (*c == '0' && len == 0)
            digits->point--;
        else if (c != point)
            text->data[len++] = *c;
    }
    while (len && text->data[len - 1] == '0')
        len--;
    text->len = len;
    digits->point = len ? digits->point : 0;
}

/* The fewest digits that identify the value, so that 0.1 has no tail however many are asked for. */
static void shortest_digits(Digits *digits, long double magnitude)
{
    int precision = DOUBLE_DIGITS - 3;
    if ((double)magnitude != magnitude || (magnitude < 0x1p63L && magnitude == truncl(magnitude))) {
        digits_from(digits, magnitude, 0, false);
        return;
    }
    for (; precision < DOUBLE_DIGITS - 1; precision++) {
        digits->text.len = 0;
        buf_format(&digits->text, "%.*Le", precision, magnitude);
        double again;
        if (number_parse_double(buf_str(&digits->text), &again) && again == magnitude)
            break;
    }
    digits_from(digits, magnitude, precision, true);
}

static char digit_at(const Digits *digits, int index)
{
    return (char)(index >= 0 && (size_t)index < digits->text.len ? digits->text.data[index] : '0');
}

static void print_digits(const Layout *layout, const Digits *digits, int min_integer, Buf *out)
{
    int integer = MAX(digits->point, min_integer);
    int fraction = MAX((int)digits->text.len - digits->point, layout->min_fraction);
    for (int left = integer || fraction ? integer : 1; left > 0; left--) {
        buf_append_char(out, digit_at(digits, digits->point - left));
        if (layout->group && left > 1 && (left - 1) % layout->group == 0)
            buf_append_char(out, ',');
    }
    if (fraction || layout->always_point)
        buf_append_char(out, '.');
    for (int i = 0; i < fraction; i++)
        buf_append_char(out, digit_at(digits, digits->point + i));
}

static void print_scientific(const Layout *layout, Digits *digits, long double magnitude, Buf *out)
{
    int significant = MAX(layout->max_integer + layout->max_fraction, 1);
    if ((int)digits->text.len > significant)
        digits_from(digits, magnitude, significant - 1, true);
    /* In `##0.#E0` the exponent is a multiple of the number of integer digits. */
    bool engineering = layout->max_integer > 1 && layout->max_integer > layout->min_integer;
    int exponent = digits->point - layout->min_integer;
    if (engineering)
        exponent = (int)floor_divide(digits->point - 1, layout->max_integer) * layout->max_integer;
    exponent = digits->text.len ? exponent : 0;
    digits->point -= exponent;
    print_digits(layout, digits, engineering ? 1 : layout->min_integer, out);
    buf_format(out, "E%s%0*d", exponent < 0 ? "-" : "", layout->exponent_digits, abs(exponent));
}

static void print_magnitude(const Layout *layout, long double magnitude, Buf *out)
{
    Digits digits = {0};
    shortest_digits(&digits, magnitude);
    if (layout->exponent_digits) {
        print_scientific(layout, &digits, magnitude, out);
    } else {
        if ((int)digits.text.len - digits.point > layout->max_fraction)
            digits_from(&digits, magnitude, layout->max_fraction, false);
        print_digits(layout, &digits, layout->min_integer, out);
    }
    buf_free(&digits.text);
}

void decimal_print(Str pattern, long double value, Buf *out)
{
    if (isnan(value)) {
        buf_append_str(out, STR("NaN"));
        return;
    }
    Layout layout;
    parse_layout(pattern, &layout);
    if (layout.multiplier != 1)
        value = (double)value * layout.multiplier;
    print_prefix(&layout, signbit(value), out);
    if (isinf(value))
        buf_append_str(out, STR("\u221E"));
    else
        print_magnitude(&layout, fabsl(value), out);
    print_affix(signbit(value) ? layout.negative.suffix : layout.positive.suffix, out);
}

static bool parse_with_sign(const Layout *layout, bool negative, Str text, double *value)
{
    Buf scratch = {0};
    print_prefix(layout, negative, &scratch);
    size_t start = scratch.len;
    bool fits = str_starts_with(text, buf_str(&scratch));
    scratch.len = 0;
    print_affix(negative ? layout->negative.suffix : layout->positive.suffix, &scratch);
    fits = fits && str_ends_with(str_skip(text, start), buf_str(&scratch));
    size_t end = fits ? text.len - scratch.len : 0;
    scratch.len = 0;
    for (size_t i = start; i < end; i++)
        if (text.ptr[i] != ',')
            buf_append_char(&scratch, text.ptr[i]);
    fits = scratch.len && number_parse_double(buf_str(&scratch), value);
    if (fits)
        *value /= negative ? -layout->multiplier : layout->multiplier;
    buf_free(&scratch);
    return fits;
}

bool decimal_parse(Str pattern, Str text, double *value)
{
    Layout layout;
    parse_layout(pattern, &layout);
    return parse_with_sign(&layout, true, text, value) ||
           parse_with_sign(&layout, false, text, value);
}
