#include "codec/sketch/moments.h"
#include <math.h>

enum { LANES = 8, POWERS = 4 };

typedef struct Powers {
    double origin;
    double sums[POWERS];
} Powers;

static inline Powers *powers_of(const double *moments)
{
    return (Powers *)(moments + 1);
}

static inline double *products_of(const double *moments, size_t variables)
{
    return (double *)(powers_of(moments) + variables);
}

size_t moments_size(size_t variables)
{
    return 1 + variables * (1 + POWERS) + variables * (variables - 1) / 2;
}

static inline void add_distance(double sums[POWERS], double distance)
{
    double square = distance * distance;
    sums[0] += distance;
    sums[1] += square;
    sums[2] += square * distance;
    sums[3] += square * square;
}

/* Turns the values into their distances. */
SIMD_CLONES static void add_column(Powers *powers, double *values, size_t count)
{
    double lanes[POWERS][LANES] = {0}, origin = powers->origin;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double distance = values[i + lane] -= origin, square = distance * distance;
            lanes[0][lane] += distance;
            lanes[1][lane] += square;
            lanes[2][lane] += square * distance;
            lanes[3][lane] += square * square;
        }
    }
    for (; i < count; i++)
        add_distance(powers->sums, values[i] -= origin);
    for (size_t power = 0; power < POWERS; power++) {
        for (size_t lane = 0; lane < LANES; lane++)
            powers->sums[power] += lanes[power][lane];
    }
}

SIMD_CLONES static double dot(const double *a, const double *b, size_t count)
{
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    }
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

void moments_add_all(double *moments, size_t variables, double *const *columns, size_t count)
{
    Powers *powers = powers_of(moments);
    double *product = products_of(moments, variables);
    for (size_t a = 0; a < variables && count > 0; a++) {
        if (moments[0] == 0)
            powers[a].origin = columns[a][0];
        add_column(&powers[a], columns[a], count);
        for (size_t b = 0; b < a; b++)
            *product++ += dot(columns[a], columns[b], count);
    }
    moments[0] += (double)count;
}

void moments_add_each(double *moments, size_t variables, double *const *columns,
                      const uint32_t *owners, size_t count)
{
    size_t size = moments_size(variables);
    double distances[MOMENTS_MAX_VARIABLES];
    for (size_t i = 0; i < count; i++) {
        double *own = moments + owners[i] * size, *product = products_of(own, variables);
        Powers *powers = powers_of(own);
        for (size_t a = 0; own[0] == 0 && a < variables; a++)
            powers[a].origin = columns[a][i];
        own[0]++;
        for (size_t a = 0; a < variables; a++) {
            double distance = distances[a] = columns[a][i] - powers[a].origin;
            add_distance(powers[a].sums, distance);
            for (size_t b = 0; b < a; b++)
                *product++ += distance * distances[b];
        }
    }
}

/* The sums if every distance were `by` longer, from the binomial theorem. */
static void lengthen(const Powers *powers, long double count, long double by,
                     long double sums[POWERS])
{
    const double *s = powers->sums;
    sums[0] = s[0] + by * count;
    sums[1] = s[1] + by * (2.0L * s[0] + by * count);
    sums[2] = s[2] + by * (3.0L * s[1] + by * (3.0L * s[0] + by * count));
    sums[3] = s[3] + by * (4.0L * s[2] + by * (6.0L * s[1] + by * (4.0L * s[0] + by * count)));
}

void moments_merge(double *moments, size_t variables, const double *other)
{
    if (other[0] == 0)
        return;
    Powers *powers = powers_of(moments);
    const Powers *added = powers_of(other);
    double *product = products_of(moments, variables);
    const double *added_product = products_of(other, variables);
    for (size_t a = 0; a < variables; a++) {
        if (moments[0] == 0)
            powers[a].origin = added[a].origin;
        long double by = (long double)added[a].origin - powers[a].origin, sums[POWERS];
        lengthen(&added[a], other[0], by, sums);
        for (size_t power = 0; power < POWERS; power++)
            powers[a].sums[power] += (double)sums[power];
        for (size_t b = 0; b < a; b++)
            *product++ += (double)(*added_product++ + by * added[b].sums[0] +
                                   ((long double)added[b].origin - powers[b].origin) * sums[0]);
    }
    moments[0] += other[0];
}

MomentStats moments_stats(const double *moments, size_t variable)
{
    const Powers *powers = &powers_of(moments)[variable];
    double count = moments[0];
    long double offset = (long double)powers->sums[0] / count, central[POWERS];
    lengthen(powers, count, -offset, central);
    long double spread = fmaxl(central[1], 0);
    return (MomentStats){.mean = (double)(powers->origin + offset),
                         .variance = (double)spread / (count - 1),
                         .skewness = (double)(sqrtl(count / spread) * central[2] / spread),
                         .kurtosis = (double)(count * central[3] / (spread * spread))};
}

double moments_covariance(const double *moments, size_t variables, size_t a, size_t b)
{
    const Powers *powers = powers_of(moments);
    size_t high = MAX(a, b);
    double product = a == b ? powers[a].sums[1]
                            : products_of(moments, variables)[high * (high - 1) / 2 + MIN(a, b)];
    long double expected = (long double)powers[a].sums[0] * powers[b].sums[0] / moments[0];
    return (double)(product - expected) / (moments[0] - 1);
}
