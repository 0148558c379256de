#include "codec/sketch/distribution.h"
#include <math.h>

enum { FRACTION_BITS = 52 };

static uint64_t count_up_to(QuantileCursor *cursor, double x)
{
    uint64_t low = 0, high = cursor->count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (quantile_at(cursor, middle) <= x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t count_below(QuantileCursor *cursor, double x)
{
    return x == -INFINITY ? 0 : count_up_to(cursor, nextafter(x, -INFINITY));
}

/* Half of the way from the value at `rank` to the next. Halving first cannot overflow. */
static double half_gap(QuantileCursor *cursor, uint64_t rank)
{
    return quantile_at(cursor, rank + 1) / 2 - quantile_at(cursor, rank) / 2;
}

double distribution_share_below(const QuantileSketch *sketch, double x)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    uint64_t count = cursor.count, up_to = count_up_to(&cursor, x);
    if (up_to == 0 || up_to == count || x == quantile_at(&cursor, 0))
        return (double)(count_below(&cursor, x) + up_to) / 2 / (double)count;
    uint64_t nearest = up_to - (x < quantile_at(&cursor, up_to - 1) + half_gap(&cursor, up_to - 1));
    double before = half_gap(&cursor, nearest - (nearest > 0));
    double after = half_gap(&cursor, MIN(nearest, count - 2));
    double part = (x - (quantile_at(&cursor, nearest) - before)) / (before + after);
    return ((double)nearest + fmin(fmax(part, 0), 1)) / (double)count;
}

/* The `rank` + 1 values nearest to `centre` are neighbours, so their run is found by bisection. */
static double distance_at(QuantileCursor first, double centre, uint64_t rank)
{
    QuantileCursor last = first;
    uint64_t low = 0, high = first.count - 1 - rank;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (centre - quantile_at(&first, middle) > quantile_at(&last, middle + rank + 1) - centre)
            low = middle + 1;
        else
            high = middle;
    }
    return fmax(fabs(centre - quantile_at(&first, low)),
                fabs(quantile_at(&last, low + rank) - centre));
}

double distribution_median_deviation(const QuantileSketch *sketch)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    double median = quantile_at_share(&cursor, 0.5);
    double lower = distance_at(cursor, median, (cursor.count - 1) / 2);
    return cursor.count % 2 ? lower : lower / 2 + distance_at(cursor, median, cursor.count / 2) / 2;
}

BoxPlot distribution_box_plot(const QuantileSketch *sketch)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    BoxPlot box = {.min = quantile_at(&cursor, 0)};
    box.q1 = quantile_at_share(&cursor, 0.25);
    box.q2 = quantile_at_share(&cursor, 0.5);
    box.q3 = quantile_at_share(&cursor, 0.75);
    box.max = quantile_at(&cursor, cursor.count - 1);
    double reach = 1.5 * (box.q3 - box.q1);
    uint64_t up_to = count_up_to(&cursor, box.q3 + reach);
    box.upper = quantile_at(&cursor, up_to - (up_to > 0));
    /* Elasticsearch leaves out a value on the lower fence, which cannot hold for a flat box. */
    uint64_t outliers = (reach > 0 ? count_up_to : count_below)(&cursor, box.q1 - reach);
    box.lower = quantile_at(&cursor, MIN(outliers, cursor.count - 1));
    return box;
}

unsigned hdr_shift(unsigned digits)
{
    unsigned bits = 0;
    for (double needed = pow(10, digits); ldexp(1, (int)bits) < needed;)
        bits++;
    return FRACTION_BITS - bits;
}

static KeyRange step_of(double value, unsigned digits)
{
    int64_t within = (INT64_C(1) << hdr_shift(digits)) - 1, key = key_from_double(value);
    return (KeyRange){key & ~within, key | within};
}

double hdr_value(const QuantileSketch *sketch, unsigned digits, double percent)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    double wanted = round(percent / 100 * (double)cursor.count);
    double value = quantile_at(&cursor, MIN((uint64_t)fmax(wanted, 1), cursor.count) - 1);
    if (value <= 0 || !isfinite(value))
        return value;
    double start = key_to_double(step_of(value, digits).min);
    if (percent == 0)
        return start;
    /* The histogram counts in units of the narrowest step in use, and a step ends at its last. */
    const QuantileBin *least = sketch->bins;
    while (least->keys.max <= 0)
        least++;
    int step_bits = (int)hdr_shift(digits) - FRACTION_BITS;
    double unit = ldexp(1, ilogb(key_to_double(least->keys.max)) + step_bits);
    return start + (ldexp(1, ilogb(value) + step_bits) - unit);
}

double hdr_share_up_to(const QuantileSketch *sketch, unsigned digits, double x)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    double end = x > 0 && isfinite(x) ? key_to_double(step_of(x, digits).max) : x;
    return (double)count_up_to(&cursor, end) / (double)cursor.count;
}
