/* What `rate` needs to know of the `date_histogram` around it. */
#pragma once
#include "agg/agg.h"
#include "agg/values/rounding.h"

/* NULL if `agg` is of another type. */
const Rounding *date_histogram_rounding(const Agg *agg);
/* The millisecond at which the bucket with this key in the table starts. */
int64_t date_histogram_bucket_start(const BoundAgg *base, int64_t key);
