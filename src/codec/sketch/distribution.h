/* Statistics of a settled sketch that holds at least one value. They are exact where it is. */
#pragma once
#include "codec/sketch/quantile.h"

/* The share of the values that lie below `x`. Each value is spread from the midpoint to its lower
 * neighbour up to that to its upper one, as Elasticsearch's t-digest does. */
double distribution_share_below(const QuantileSketch *sketch, double x);
/* The median of the distances from the median. */
double distribution_median_deviation(const QuantileSketch *sketch);

typedef struct BoxPlot {
    double min, max, q1, q2, q3;
    double lower, upper; /* The outermost values within 1.5 times q3 - q1 of the box. */
} BoxPlot;

BoxPlot distribution_box_plot(const QuantileSketch *sketch);

/* An HDR histogram cuts each power of two into equal steps, enough for some decimal digits. This
 * is the shift at which a sketch's bins are those steps. Its values are never negative. */
unsigned hdr_shift(unsigned digits);
/* The end of the step that holds the value at this percent, which is not interpolated. */
double hdr_value(const QuantileSketch *sketch, unsigned digits, double percent);
/* The share of the values in the steps up to that of `x`. */
double hdr_share_up_to(const QuantileSketch *sketch, unsigned digits, double x);
