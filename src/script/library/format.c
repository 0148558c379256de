/* String.format, for %s, %b, %d, %x, %f and %e. */
#include "script/library/library.h"
#include "script/run/containers.h"
#include "script/run/text.h"
#include "json/number.h"
#include <ctype.h>
#include <math.h>

enum { WIDTH_MAX = 1000 };

typedef struct Specifier {
    bool left, zeros, grouped, plus;
    int position; /* From 1, or 0 for the next. */
    int width, precision;
    char conversion;
} Specifier;

static bool take(Str *rest, char c)
{
    bool found = rest->len && rest->ptr[0] == c;
    *rest = str_skip(*rest, found);
    return found;
}

static int take_number(Str *rest)
{
    int number = 0;
    for (; rest->len && isdigit((unsigned char)rest->ptr[0]) && number <= WIDTH_MAX;
         *rest = str_skip(*rest, 1))
        number = number * 10 + rest->ptr[0] - '0';
    return number;
}

static bool take_specifier(Str *rest, Specifier *spec)
{
    Str ahead = *rest;
    int position = take_number(&ahead);
    *spec = (Specifier){0};
    if (take(&ahead, '$')) {
        spec->position = position;
        *rest = ahead;
    }
    for (size_t before = 0; before != rest->len;) {
        before = rest->len;
        spec->left |= take(rest, '-');
        spec->zeros |= take(rest, '0');
        spec->grouped |= take(rest, ',');
        spec->plus |= take(rest, '+');
    }
    spec->width = take_number(rest);
    spec->precision = take(rest, '.') ? take_number(rest) : -1;
    if (rest->len == 0 || MAX(spec->width, spec->precision) > WIDTH_MAX)
        return false;
    spec->conversion = rest->ptr[0];
    return take(rest, spec->conversion);
}

/* Java rounds the shortest digits half up, where C rounds the exact value. */
static void append_real(Buf *out, double value, const Specifier *spec)
{
    char shortest[NUMBER_TEXT_MAX];
    Str text = {shortest, number_format_double(value, shortest)};
    if (!isfinite(value)) {
        buf_append_str(out, text);
        return;
    }
    int precision = spec->precision < 0 ? 6 : spec->precision;
    const char *format = spec->conversion == 'f' ? "%.*f" : "%.*e";
    size_t start = out->len;
    buf_format(out, format, precision + 1, value);
    Str longer = str_skip(buf_str(out), start);
    double read_back;
    bool tie = longer.ptr[MIN(str_find(longer, 'e'), longer.len) - 1] == '5' &&
               number_parse_double(longer, &read_back) && read_back == value;
    out->len = start;
    buf_format(out, format, precision, tie && precision < 15 ? nextafter(value, value * 2) : value);
}

static ScriptValue convert(ScriptRun *run, ScriptValue value, const Specifier *spec)
{
    size_t start = run->text.len;
    char c = spec->conversion;
    if (c == 'b')
        value = script_boolean(value.type == SCRIPT_BOOLEAN ? value.integer : value.type);
    if (c == 's' || c == 'b' || value.type == SCRIPT_NULL ||
        (c == 'd' && script_is_integer(value))) {
        ScriptValue text = TRY(value_to_string(run, value));
        return spec->precision < 0
                   ? text
                   : string_slice(text, 0, string_offset(run, text, (uint32_t)spec->precision));
    }
    if ((c == 'x' || c == 'X') && script_is_integer(value))
        buf_format(&run->text, c == 'x' ? "%llx" : "%llX",
                   value.type == SCRIPT_LONG ? (unsigned long long)value.integer
                                             : (uint32_t)value.integer);
    else if ((c == 'f' || c == 'e') && (value.type == SCRIPT_FLOAT || value.type == SCRIPT_DOUBLE))
        append_real(&run->text, value.real, spec);
    else
        return run_throw(run, "IllegalArgument", "%%%c is not supported for [%s]", c & 0x7f,
                         type_name(value.type));
    return text_take(run, start, script_null());
}

static void append_repeated(Buf *out, char c, int64_t count)
{
    for (; count > 0; count--)
        buf_append_char(out, c);
}

static ScriptValue append_field(ScriptRun *run, ScriptValue value, const Specifier *spec)
{
    ScriptValue converted = TRY(convert(run, value, spec));
    Str text = script_str(converted), sign = STR("");
    size_t whole = 0;
    if (spec->conversion != 's' && script_is_number(value)) {
        sign = take(&text, '-') ? STR("-") : spec->plus ? STR("+") : sign;
        while (spec->grouped && whole < text.len && isdigit((unsigned char)text.ptr[whole]))
            whole++;
    }
    int64_t padding = spec->width - (int64_t)(string_length(run, script_string(text)) + sign.len +
                                              (whole ? (whole - 1) / 3 : 0));
    append_repeated(&run->text, ' ', spec->left || spec->zeros ? 0 : padding);
    buf_append_str(&run->text, sign);
    append_repeated(&run->text, '0', spec->zeros ? padding : 0);
    for (size_t i = 0; i < whole; i++) {
        append_repeated(&run->text, ',', i > 0 && (whole - i) % 3 == 0);
        buf_append_char(&run->text, text.ptr[i]);
    }
    TRY(text_append_str(run, str_skip(text, whole)));
    append_repeated(&run->text, ' ', spec->left ? padding : 0);
    return run_spend(run, (uint64_t)spec->width);
}

static ScriptValue append_formatted(ScriptRun *run, Str rest, const ScriptList *values)
{
    for (uint32_t next = 0;;) {
        size_t plain = MIN(str_find(rest, '%'), rest.len);
        TRY(text_append_str(run, str_slice(rest, 0, plain)));
        rest = str_skip(rest, plain);
        Specifier spec;
        if (!take(&rest, '%'))
            return script_null();
        if (!take_specifier(&rest, &spec))
            return run_throw(run, "IllegalArgument",
                             "a format specifier is incomplete, or wider than [%d]", WIDTH_MAX);
        if (spec.conversion == '%' || spec.conversion == 'n') {
            buf_append_char(&run->text, spec.conversion == 'n' ? '\n' : '%');
            continue;
        }
        uint32_t index = spec.position ? (uint32_t)spec.position - 1 : next++;
        if (index >= values->len)
            return run_throw(run, "IllegalArgument", "the format has no argument [%u]", index + 1);
        TRY(append_field(run, values->items[index], &spec));
    }
}

static ScriptValue format(const Call *call)
{
    const ScriptValue *args = call->args + call->count - 2;
    size_t start = call->run->text.len;
    return text_take(
        call->run, start,
        append_formatted(call->run, script_str(args[0]), collection_copy(call->run, args[1]).list));
}

const Method format_methods[] = {
    STATIC("String", "format", "sc", format),
    STATIC("String", "format", "esc", format),
    {0},
};
