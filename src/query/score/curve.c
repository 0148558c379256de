#include "query/score/curve.h"
#include <math.h>

const char *const curve_modifier_names[] = {"none", "log",    "log1p", "log2p",      "ln", "ln1p",
                                            "ln2p", "square", "sqrt",  "reciprocal", NULL};

Curve curve_of_decay(CurveKind kind, double scale, double decay)
{
    if (kind == CURVE_GAUSS)
        return (Curve){.kind = kind, .scale = 0.5 * (scale * scale) / log(decay)};
    return (Curve){.kind = kind,
                   .scale = kind == CURVE_EXP ? log(decay) / scale : scale / (1 - decay)};
}

#define CURVE(kind, formula)                 \
    case kind:                               \
        for (size_t i = 0; i < count; i++) { \
            double x = values[i];            \
            values[i] = (formula);           \
        }                                    \
        break

/* The operations, and their precisions, are those that give Elasticsearch's floats. */
SIMD_CLONES void curve_apply(const Curve *curve, double *values, uint32_t count)
{
    const double scale = curve->scale, exponent = curve->exponent;
    switch (curve->kind) {
        CURVE(CURVE_LOG, log10(x));
        CURVE(CURVE_LOG1P, log10(x + 1));
        CURVE(CURVE_LOG2P, log10(x + 2));
        CURVE(CURVE_LN, log(x));
        CURVE(CURVE_LN1P, log1p(x));
        CURVE(CURVE_LN2P, log1p(x + 1));
        CURVE(CURVE_SQUARE, x * x);
        CURVE(CURVE_SQRT, sqrt(x));
        CURVE(CURVE_RECIPROCAL, 1 / x);
        CURVE(CURVE_GAUSS, exp(0.5 * (x * x) / scale));
        CURVE(CURVE_EXP, exp(scale * x));
        CURVE(CURVE_LINEAR, MAX((scale - x) / scale, 0.0));
        CURVE(CURVE_NEARNESS, scale / (scale + x));
        CURVE(CURVE_SATURATION, 1 - (float)scale / ((float)x + (float)scale));
        CURVE(CURVE_FEATURE_LOG, log((double)((float)scale + (float)x)));
        CURVE(CURVE_SIGMOID, 1 - scale / (pow(x, exponent) + scale));
    case CURVE_NONE:
        break;
    }
}
