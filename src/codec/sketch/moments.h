/* The first four moments of several variables, and their mixed second moments.
 *
 * They are sums of powers of the distance from an origin, which is the first row that was added. So
 * values far from 0 lose no precision, and adding needs no division. The state is a flat array:
 *
 *   count, (origin, sum of d, d^2, d^3, d^4) for each variable, sum of d[a] d[b] for each b < a
 *
 * It starts zeroed. */
#pragma once
#include "base/compiler.h"

enum { MOMENTS_MAX_VARIABLES = 256 };

/* In doubles. */
size_t moments_size(size_t variables);
/* Row i is columns[0][i], columns[1][i] and so on. This overwrites them. */
void moments_add_all(double *moments, size_t variables, double *const *columns, size_t count);
/* The same into one state for each row: the `owners[i]`th of those that follow each other. */
void moments_add_each(double *moments, size_t variables, double *const *columns,
                      const uint32_t *owners, size_t count);
void moments_merge(double *moments, size_t variables, const double *other);

typedef struct MomentStats {
    double mean, variance, skewness, kurtosis; /* The variance is that of a sample. */
} MomentStats;

static inline double moments_count(const double *moments)
{
    return moments[0];
}

MomentStats moments_stats(const double *moments, size_t variable);
double moments_covariance(const double *moments, size_t variables, size_t a, size_t b);
