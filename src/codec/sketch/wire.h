/* Sketches between nodes. What is read is safe to merge and to ask. */
#pragma once
#include "codec/sketch/distinct.h"
#include "codec/sketch/quantile.h"
#include "codec/sketch/sum.h"
#include "codec/transfer.h"

static inline void transfer_sum(Transfer *t, CompensatedSum *sum)
{
    transfer_bytes(t, sum, sizeof *sum);
}

/* Both ends know the precision. Above DISTINCT_MAX_PRECISION the sketch is always a set. */
void transfer_distinct(Transfer *t, DistinctSketch *sketch, uint8_t precision);
/* A settled sketch with at least one value. */
void transfer_quantiles(Transfer *t, QuantileSketch *sketch, uint32_t max_bins);
