/* The formulas that turn a measure into a score. Each only rises or only falls from 0 on. */
#pragma once
#include "base/str.h"

typedef enum CurveKind {
    /* The modifiers of field_value_factor. */
    CURVE_NONE,
    CURVE_LOG,
    CURVE_LOG1P,
    CURVE_LOG2P,
    CURVE_LN,
    CURVE_LN1P,
    CURVE_LN2P,
    CURVE_SQUARE,
    CURVE_SQRT,
    CURVE_RECIPROCAL,
    /* Of a distance. */
    CURVE_GAUSS,
    CURVE_EXP,
    CURVE_LINEAR,
    CURVE_NEARNESS,
    /* Of a rank feature. */
    CURVE_SATURATION,
    CURVE_FEATURE_LOG,
    CURVE_SIGMOID,
} CurveKind;

/* Up to a NULL. */
extern const char *const curve_modifier_names[];

typedef struct Curve {
    CurveKind kind;
    double scale; /* Or the pivot; of a sigmoid, to the power of the exponent. */
    double exponent;
} Curve;

/* The decay that has fallen to `decay` at the distance `scale`. */
Curve curve_of_decay(CurveKind kind, double scale, double decay);
void curve_apply(const Curve *curve, double *values, uint32_t count);

static inline double curve_at(const Curve *curve, double value)
{
    curve_apply(curve, &value, 1);
    return value;
}
