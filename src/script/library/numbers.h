/* The functions of Math, which batches call without boxing. They are indexed by a method's variant.
 */
#pragma once
#include "script/library/library.h"
#include <math.h>

enum { MATH_ABS, MATH_SQRT, MATH_FLOOR, MATH_CEIL };
enum { MATH_MIN, MATH_MAX };

extern double (*const unary_math[])(double);
extern double (*const binary_math[])(double, double);

ScriptValue call_unary_math(const Call *call);
ScriptValue call_binary_math(const Call *call);

/* Java's: NaN wins, and -0.0 is below 0.0. Written without branches, so that loops vectorize. */
static inline double real_min(double a, double b)
{
    double least = a < b ? a : b, zero = -(-a - b);
    least = a != a ? a : least;
    return (a == 0) & (b == 0) ? zero : least;
}

static inline double real_max(double a, double b)
{
    return -real_min(-a, -b);
}
