#include "mapping/values/numeral.h"
#include "mapping/values/take.h"
#include "json/number.h"
#include <math.h>

static const __int128 WHOLE_MAX = (__int128)1 << 70;
static const int64_t EXPONENT_MAX = 1LL << 40;

static Str take_digits(Str *text)
{
    size_t len = 0;
    while (len < text->len && (unsigned)(text->ptr[len] - '0') < 10)
        len++;
    Str digits = str_slice(*text, 0, len);
    *text = str_skip(*text, len);
    return digits;
}

static int take_sign(Str *text)
{
    if (take_char(text, '-'))
        return -1;
    take_char(text, '+');
    return 1;
}

static bool take_exponent(Str *text, int64_t *exponent)
{
    *exponent = 0;
    if (!take_char(text, 'e') && !take_char(text, 'E'))
        return true;
    int sign = take_sign(text);
    Str digits = take_digits(text);
    for (size_t i = 0; i < digits.len; i++)
        *exponent = MIN(*exponent * 10 + digits.ptr[i] - '0', EXPONENT_MAX);
    *exponent *= sign;
    return digits.len > 0;
}

bool numeral_parse(Str text, Numeral *numeral)
{
    int sign = take_sign(&text);
    Str before = take_digits(&text), after = take_char(&text, '.') ? take_digits(&text) : STR("");
    int64_t exponent;
    if (before.len + after.len == 0 || !take_exponent(&text, &exponent) || text.len)
        return false;
    int64_t whole_digits = (int64_t)before.len + exponent;
    __int128 whole = 0;
    bool has_fraction = false;
    for (size_t i = 0; i < before.len + after.len; i++, whole_digits--) {
        int digit = (i < before.len ? before.ptr[i] : after.ptr[i - before.len]) - '0';
        if (whole_digits > 0)
            whole = MIN(whole * 10 + digit, WHOLE_MAX);
        else
            has_fraction |= digit != 0;
    }
    for (; whole_digits > 0 && whole && whole < WHOLE_MAX; whole_digits--)
        whole *= 10;
    *numeral = (Numeral){sign * whole, sign * has_fraction};
    return true;
}

static bool not_a_number(const Json *value, Error *err)
{
    return error_set(err, ERR_NUMBER_FORMAT, "For input string: \"%.*s\"", STR_ARG(value->text));
}

bool numeral_read(const Json *value, Numeral *numeral, Error *err)
{
    if (value->type == JSON_INT) {
        *numeral = (Numeral){value->integer, 0};
        return true;
    }
    return numeral_parse(str_trim(value->text), numeral) || not_a_number(value, err);
}

static bool parse_real(Str text, bool single, double *real)
{
    Str magnitude = text;
    int sign = take_sign(&magnitude);
    Numeral numeral;
    float narrow;
    if (str_is(magnitude, "Infinity") || str_is(magnitude, "NaN"))
        *real = magnitude.ptr[0] == 'N' ? NAN : INFINITY;
    else if (!numeral_parse(text, &numeral))
        return false;
    else if (single && number_parse_float(magnitude, &narrow))
        *real = narrow;
    else if (single || !number_parse_double(magnitude, real))
        return false;
    *real *= sign;
    return true;
}

/* Only then can rounding to a double first have changed which float is nearest. */
static bool may_lie_between_floats(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x1FFFFFFF) == 0x10000000 || (value != 0 && fabs(value) < 0x1p-126);
}

bool numeral_read_real(const Json *value, bool single, double *real, Error *err)
{
    if (value->type == JSON_INT)
        *real = single ? (double)(float)value->integer : (double)value->integer;
    else if (value->type == JSON_REAL && !(single && may_lie_between_floats(value->real)))
        *real = single ? (double)(float)value->real : value->real;
    else
        return parse_real(str_trim(value->text), single, real) || not_a_number(value, err);
    return true;
}
