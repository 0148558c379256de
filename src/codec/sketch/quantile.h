/* Estimates quantiles from an exponential histogram that scales itself.
 *
 * A value's bin is its key (key_from_double) without the lowest `shift` bits, so bins widen with
 * magnitude. The shift is the least at which no more than `max_bins` bins hold a value. Up to that
 * many distinct values it is 0 and every answer is exact. A settled sketch depends only on the
 * values added, not on their order or on how sketches were merged. */
#pragma once
#include "base/arena.h"
#include "codec/key.h"

typedef struct QuantileBin {
    KeyRange keys; /* The least and greatest that it holds. */
    uint64_t count;
} QuantileBin;

/* Starts zeroed. */
typedef struct QuantileSketch {
    QuantileBin *bins; /* Ascending. */
    int64_t *pending;  /* Keys that are not in a bin yet. */
    uint32_t bin_count, bin_capacity;
    uint32_t pending_count, pending_capacity;
    uint32_t shift;
} QuantileSketch;

/* What the sketches of one thread share. Starts zeroed but for the first three members. */
typedef struct QuantileWorkspace {
    Arena *arena;
    uint32_t max_bins;    /* At least 2. */
    uint32_t least_shift; /* Optional. With it, `max_bins` is only a limit. */
    void *scratch;
    size_t scratch_size;
} QuantileWorkspace;

/* Leaves room for at least one pending key. */
bool quantile_make_room(QuantileSketch *sketch, QuantileWorkspace *work, Error *err);

static inline bool quantile_add(QuantileSketch *sketch, double value, QuantileWorkspace *work,
                                Error *err)
{
    if (UNLIKELY(sketch->pending_count == sketch->pending_capacity) &&
        !quantile_make_room(sketch, work, err))
        return false;
    sketch->pending[sketch->pending_count++] = key_from_double(value);
    return true;
}

bool quantile_add_all(QuantileSketch *sketch, const double *values, size_t count,
                      QuantileWorkspace *work, Error *err);
bool quantile_merge(QuantileSketch *sketch, const QuantileSketch *other, QuantileWorkspace *work,
                    Error *err);
/* Moves the pending keys into bins. */
bool quantile_settle(QuantileSketch *sketch, QuantileWorkspace *work, Error *err);

/* Reads a settled sketch by rank. A step costs the bins that it passes. */
typedef struct QuantileCursor {
    const QuantileBin *bin;
    uint64_t first_rank; /* Of that bin. */
    uint64_t count;      /* Of all values. */
} QuantileCursor;

QuantileCursor quantile_cursor(const QuantileSketch *sketch);
/* `rank` is below the count. */
double quantile_at(QuantileCursor *cursor, uint64_t rank);
/* As quantile_value, of a sketch that is not empty. */
double quantile_at_share(QuantileCursor *cursor, double share);
/* Of a settled sketch: the value at rank `share` * (count - 1), interpolated. NaN when empty. */
double quantile_value(const QuantileSketch *sketch, double share);
