/* A floating sum that keeps its rounding errors apart, which makes it about twice as precise as a
 * double. It starts zeroed. */
#pragma once
#include <math.h>

typedef struct CompensatedSum {
    double value;
    double error;
} CompensatedSum;

static inline void sum_add(CompensatedSum *sum, double term)
{
    double total = sum->value + term;
    double taken = total - sum->value;
    sum->error += (sum->value - (total - taken)) + (term - taken);
    sum->value = total;
}

static inline void sum_merge(CompensatedSum *sum, CompensatedSum other)
{
    sum_add(sum, other.value);
    sum->error += other.error;
}

static inline double sum_total(CompensatedSum sum)
{
    return isfinite(sum.value) && isfinite(sum.error) ? sum.value + sum.error : sum.value;
}
