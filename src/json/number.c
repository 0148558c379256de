#include "json/number.h"
#include "base/memory.h"
#include "json/shim.h"
#include <math.h>

static size_t put(char *out, size_t at, Str text)
{
    memcpy(out + at, text.ptr, text.len);
    return at + text.len;
}

size_t number_format_int(int64_t value, char out[NUMBER_TEXT_MAX])
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t len = 1 + (value < 0);
    for (uint64_t bound = 10; magnitude >= bound; bound *= 10)
        len++;
    out[0] = '-';
    char *at = out + len;
    for (; magnitude >= 100; magnitude /= 100) {
        unsigned pair = (unsigned)(magnitude % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    *--at = (char)('0' + magnitude % 10);
    if (magnitude >= 10)
        *--at = (char)('0' + magnitude / 10);
    return len;
}

/* `scientific` is like -1.25e+07. Java writes plain decimals from 0.001 up to ten million. */
static size_t lay_out(Str scientific, char *out)
{
    size_t len = 0, count = 0, e = str_find_last(scientific, 'e');
    int64_t exponent = 0;
    str_to_int64(str_skip(scientific, e + 1), &exponent);
    char digits[NUMBER_TEXT_MAX];
    memset(digits, '0', sizeof digits);
    for (size_t i = 0; i < e; i++) {
        if (scientific.ptr[i] == '-')
            out[len++] = '-';
        else if (scientific.ptr[i] != '.')
            digits[count++] = scientific.ptr[i];
    }
    bool plain = exponent >= -3 && exponent < 7;
    if (plain && exponent < 0)
        return put(out, put(out, len, (Str){"0.00", (size_t)(1 - exponent)}), (Str){digits, count});
    size_t whole = plain ? (size_t)exponent + 1 : 1;
    len = put(out, len, (Str){digits, whole});
    out[len++] = '.';
    len = put(out, len, (Str){digits + whole, count > whole ? count - whole : 1});
    if (plain)
        return len;
    out[len++] = 'E';
    return put(out, len, (Str){digits, number_format_int(exponent, digits)});
}

/* Returns 0 unless the value is small and whole, or not finite. */
static size_t format_simple(double value, char *out)
{
    if (isnan(value))
        return put(out, 0, STR("NaN"));
    if (isinf(value))
        return put(out, 0, value < 0 ? STR("-Infinity") : STR("Infinity"));
    if (value != 0 && fabs(value) < 1e7 && value == (double)(int32_t)value)
        return put(out, number_format_int((int32_t)value, out), STR(".0"));
    return 0;
}

size_t number_format_double(double value, char out[NUMBER_TEXT_MAX])
{
    char text[NUMBER_TEXT_MAX];
    size_t len = format_simple(value, out);
    return len ? len : lay_out((Str){text, shim_format_double(value, text, sizeof text)}, out);
}

size_t number_format_float(float value, char out[NUMBER_TEXT_MAX])
{
    char text[NUMBER_TEXT_MAX];
    size_t len = format_simple(value, out);
    return len ? len : lay_out((Str){text, shim_format_float(value, text, sizeof text)}, out);
}

/* Takes a plus sign off. Of the words that C++ reads, only Java's spellings are numbers. */
static bool prepare(Str *text)
{
    if (text->len == 0)
        return false;
    Str magnitude = str_skip(*text, text->ptr[0] == '+' || text->ptr[0] == '-');
    if (text->ptr[0] == '+')
        *text = magnitude;
    if (magnitude.len == 0)
        return false;
    char first = magnitude.ptr[0];
    return (first >= '0' && first <= '9') || first == '.' || str_is(magnitude, "NaN") ||
           str_is(magnitude, "Infinity");
}

/* A signed zero, an infinity, or a number too close to zero for full precision. */
static double parse_out_of_range(Str text)
{
    char *copy = memory_copy_str(text);
    double value = strtod(copy, NULL);
    free(copy);
    return value;
}

bool number_parse_double(Str text, double *value)
{
    if (!prepare(&text))
        return false;
    ShimNumber result = shim_parse_double(text.ptr, text.len, value);
    if (result == SHIM_OUT_OF_RANGE)
        *value = parse_out_of_range(text);
    return result != SHIM_NOT_A_NUMBER;
}

bool number_parse_float(Str text, float *value)
{
    if (!prepare(&text))
        return false;
    ShimNumber result = shim_parse_float(text.ptr, text.len, value);
    if (result == SHIM_OUT_OF_RANGE)
        *value = (float)parse_out_of_range(text);
    return result != SHIM_NOT_A_NUMBER;
}
