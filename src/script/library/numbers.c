/* Math, and the boxed numbers. */
#include "script/library/numbers.h"
#include "script/run/arithmetic.h"
#include "script/run/text.h"
#include "json/number.h"
#include <float.h>
#include <unicode/uchar.h>

static double signum(double x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static double to_radians(double degrees)
{
    return degrees * (M_PI / 180);
}

static double to_degrees(double radians)
{
    return radians * (180 / M_PI);
}

/* C's gives 1 for a base of 1 and these exponents. */
static double power(double base, double exponent)
{
    if (exponent == 2)
        return base * base;
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

double (*const unary_math[])(double) = {
    fabs, sqrt, floor, ceil, log,  log10, log1p, exp,  expm1,  cbrt,       rint,      sin,
    cos,  tan,  asin,  acos, atan, sinh,  cosh,  tanh, signum, to_radians, to_degrees};
double (*const binary_math[])(double, double) = {real_min, real_max, power,    atan2,
                                                 hypot,    copysign, remainder};

ScriptValue call_unary_math(const Call *call)
{
    return script_double(unary_math[call->variant](call->args[0].real));
}

ScriptValue call_binary_math(const Call *call)
{
    return script_double(binary_math[call->variant](call->args[0].real, call->args[1].real));
}

static ScriptValue round_half_up(const Call *call)
{
    double x = call->args[0].real, whole = floor(x);
    return script_long(real_to_long(whole + (x - whole >= 0.5)));
}

static ScriptValue floor_division(const Call *call)
{
    ScriptValue divisor = call->args[1];
    ScriptValue rest = TRY(apply_binary(call->run, OP_REMAINDER, call->args[0], divisor));
    bool adjust = rest.integer && (rest.integer < 0) != (divisor.integer < 0);
    if (call->variant)
        return script_long(rest.integer + (adjust ? divisor.integer : 0));
    return script_long(apply_binary(call->run, OP_DIVIDE, call->args[0], divisor).integer - adjust);
}

static ScriptValue random_double(const Call *call)
{
    return script_double(run_random(call->run));
}

static ScriptValue math_constant(const Call *call)
{
    static const double constants[] = {M_PI, M_E};
    return script_double(constants[call->variant]);
}

static ScriptValue real_constant(const Call *call)
{
    static const double constants[] = {NAN, INFINITY, -INFINITY};
    return number_cast(script_double(constants[call->variant]), call->owner->plain);
}

static ScriptValue extreme(const Call *call)
{
    static const double reals[][2] = {{FLT_TRUE_MIN, FLT_MAX}, {DBL_TRUE_MIN, DBL_MAX}};
    ScriptType type = call->owner->plain;
    if (type >= SCRIPT_FLOAT)
        return (ScriptValue){.type = type, .real = reals[type - SCRIPT_FLOAT][call->variant]};
    int64_t max = type == SCRIPT_BYTE    ? INT8_MAX
                  : type == SCRIPT_SHORT ? INT16_MAX
                  : type == SCRIPT_INT   ? INT32_MAX
                                         : INT64_MAX;
    return (ScriptValue){.type = type, .integer = call->variant ? max : -max - 1};
}

static ScriptValue truth(const Call *call)
{
    return script_boolean(call->variant);
}

static bool parse_integer(Str text, int64_t radix, int64_t *value)
{
    bool negative = str_starts_with(text, STR("-"));
    size_t start = negative || str_starts_with(text, STR("+"));
    *value = 0;
    for (size_t i = start; i < text.len; i++) {
        int digit = radix >= 2 && radix <= 36
                        ? u_digit(text.ptr[i] & 0x80 ? 0 : text.ptr[i], (int8_t)radix)
                        : -1;
        if (digit < 0 || __builtin_mul_overflow(*value, radix, value) ||
            __builtin_add_overflow(*value, negative ? -digit : digit, value))
            return false;
    }
    return text.len > start;
}

static bool parse_real(Str text, ScriptValue *value)
{
    text = str_trim(text);
    if (text.len && strchr("fFdD", text.ptr[text.len - 1]))
        text.len--;
    text = str_skip(text, str_starts_with(text, STR("+")));
    if (str_is(text, "NaN") || str_is(text, "Infinity") || str_is(text, "-Infinity")) {
        value->real = text.ptr[0] == 'N' ? NAN : text.ptr[0] == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (value->type == SCRIPT_DOUBLE)
        return number_parse_double(text, &value->real);
    float single = 0;
    bool ok = number_parse_float(text, &single);
    value->real = single;
    return ok;
}

static ScriptValue value_of(const Call *call)
{
    ScriptValue given = call->args[0], value = SIGNAL(call->owner->plain);
    if (given.type != SCRIPT_STRING)
        return value_convert(call->run, given, class_of_primitive(value.type), false);
    Str text = script_str(given);
    TRY(run_spend(call->run, text.len));
    if (value.type == SCRIPT_BOOLEAN)
        return script_boolean(str_equals_ignoring_case(text, STR("true")));
    int64_t integer;
    if (value.type >= SCRIPT_FLOAT) {
        if (parse_real(text, &value))
            return value;
    } else if (parse_integer(text, call->count > 1 ? call->args[1].integer : 10, &integer)) {
        value = number_cast(script_long(integer), value.type);
        if (value.integer == integer)
            return value;
    }
    return run_throw(call->run, "NumberFormat", "For input string: \"%.*s\"", STR_ARG(text));
}

static ScriptValue unbox(const Call *call)
{
    return number_cast(call->self, call->variant);
}

static ScriptValue itself(const Call *call)
{
    return call->self;
}

static ScriptValue classify_real(const Call *call)
{
    double x = script_real(call->count ? call->args[0] : call->self);
    return script_boolean(call->variant == 0   ? isnan(x)
                          : call->variant == 1 ? isinf(x) != 0
                                               : isfinite(x));
}

static ScriptValue combine(const Call *call)
{
    const ScriptClass *target = class_of_primitive(call->owner->plain);
    ScriptValue a = TRY(value_convert(call->run, call->args[0], target, false));
    ScriptValue b = TRY(value_convert(call->run, call->args[1], target, false));
    if (call->variant > MATH_MAX)
        return apply_binary(call->run, OP_ADD, a, b);
    if (a.type >= SCRIPT_FLOAT)
        return (ScriptValue){.type = a.type, .real = binary_math[call->variant](a.real, b.real)};
    return (a.integer < b.integer) == (call->variant == MATH_MIN) ? a : b;
}

static uint64_t bits_of(ScriptValue number)
{
    return number.type == SCRIPT_LONG ? (uint64_t)number.integer : (uint32_t)number.integer;
}

static ScriptValue bit_count(const Call *call)
{
    return script_int(__builtin_popcountll(bits_of(call->args[0])));
}

/* The variant is the bits in a digit. */
static ScriptValue to_digits(const Call *call)
{
    char digits[64];
    size_t at = sizeof digits;
    uint64_t bits = bits_of(call->args[0]);
    do {
        digits[--at] = "0123456789abcdef"[bits & ((1U << call->variant) - 1)];
        bits >>= call->variant;
    } while (bits);
    return script_copy_string(call->run, (Str){digits + at, sizeof digits - at});
}

static ScriptValue classify_char(const Call *call)
{
    static UBool (*const tests[])(UChar32) = {u_isdigit,      u_isalpha,      u_isalnum,
                                              u_isWhitespace, u_isUUppercase, u_isULowercase};
    return script_boolean(tests[call->variant]((UChar32)call->args[0].integer));
}

static ScriptValue change_char_case(const Call *call)
{
    UChar32 c = (UChar32)call->args[0].integer;
    return number_cast(script_int(call->variant ? u_toupper(c) : u_tolower(c)), SCRIPT_CHAR);
}

#define MATH "Math StrictMath"
#define NUMBERS "Byte Short Integer Long Float Double"

const Method number_methods[] = {
    STATIC(MATH,
           "abs, sqrt, floor, ceil, log, log10, log1p, exp, expm1, cbrt, rint, sin, cos, tan, "
           "asin, acos, atan, sinh, cosh, tanh, signum, toRadians, toDegrees",
           "d", call_unary_math, .result = SCRIPT_DOUBLE),
    STATIC(MATH, "min, max, pow, atan2, hypot, copySign, IEEEremainder", "dd", call_binary_math,
           .result = SCRIPT_DOUBLE),
    STATIC(MATH, "round", "d", round_half_up, .result = SCRIPT_LONG),
    STATIC(MATH, "floorDiv, floorMod", "ll", floor_division, .result = SCRIPT_LONG),
    STATIC(MATH, "random", "", random_double),
    STATIC(MATH, "PI, E", NULL, math_constant, .result = SCRIPT_DOUBLE),
    STATIC("Float Double", "NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY", NULL, real_constant,
           .result = PURE),
    STATIC(NUMBERS, "MIN_VALUE, MAX_VALUE", NULL, extreme, .result = PURE),
    STATIC("Boolean", "FALSE, TRUE", NULL, truth, .result = PURE),
    STATIC(NUMBERS " Boolean", "valueOf", "o", value_of, .result = PURE),
    STATIC("Boolean", "parseBoolean", "s", value_of, .result = SCRIPT_BOOLEAN),
    STATIC("Byte", "parseByte", "s", value_of, .result = SCRIPT_BYTE),
    STATIC("Short", "parseShort", "s", value_of, .result = SCRIPT_SHORT),
    STATIC("Integer", "parseInt", "s", value_of, .result = SCRIPT_INT),
    STATIC("Integer", "parseInt", "si", value_of, .result = SCRIPT_INT),
    STATIC("Long", "parseLong", "s", value_of, .result = SCRIPT_LONG),
    STATIC("Long", "parseLong", "si", value_of, .result = SCRIPT_LONG),
    STATIC("Float", "parseFloat", "s", value_of, .result = SCRIPT_FLOAT),
    STATIC("Double", "parseDouble", "s", value_of, .result = SCRIPT_DOUBLE),
    METHOD("byteValue", ON_NUMBERS, "", unbox, SCRIPT_BYTE, SCRIPT_BYTE),
    METHOD("shortValue", ON_NUMBERS, "", unbox, SCRIPT_SHORT, SCRIPT_SHORT),
    METHOD("intValue", ON_NUMBERS, "", unbox, SCRIPT_INT, SCRIPT_INT),
    METHOD("longValue", ON_NUMBERS, "", unbox, SCRIPT_LONG, SCRIPT_LONG),
    METHOD("floatValue", ON_NUMBERS, "", unbox, SCRIPT_FLOAT, SCRIPT_FLOAT),
    METHOD("doubleValue", ON_NUMBERS, "", unbox, SCRIPT_DOUBLE, SCRIPT_DOUBLE),
    METHOD("booleanValue", ON(BOOLEAN), "", itself, .result = SCRIPT_BOOLEAN),
    METHOD("isNaN, isInfinite", ON(FLOAT) | ON(DOUBLE), "", classify_real,
           .result = SCRIPT_BOOLEAN),
    STATIC("Float Double", "isNaN, isInfinite, isFinite", "d", classify_real,
           .result = SCRIPT_BOOLEAN),
    STATIC("Integer Long Float Double", "min, max, sum", "oo", combine, .result = PURE),
    STATIC("Integer", "bitCount", "i", bit_count, .result = SCRIPT_INT),
    STATIC("Long", "bitCount", "l", bit_count, .result = SCRIPT_INT),
    STATIC("Integer", "toBinaryString", "i", to_digits, 1, SCRIPT_STRING),
    STATIC("Long", "toBinaryString", "l", to_digits, 1, SCRIPT_STRING),
    STATIC("Integer", "toOctalString, toHexString", "i", to_digits, 3, SCRIPT_STRING),
    STATIC("Long", "toOctalString, toHexString", "l", to_digits, 3, SCRIPT_STRING),
    STATIC("Character",
           "isDigit, isLetter, isLetterOrDigit, isWhitespace, isUpperCase, isLowerCase", "i",
           classify_char, .result = SCRIPT_BOOLEAN),
    STATIC("Character", "toLowerCase, toUpperCase", "i", change_char_case, .result = SCRIPT_CHAR),
    {0},
};
