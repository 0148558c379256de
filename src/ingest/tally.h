/* What a pipeline or a processor has done. One thread writes a tally, and any may read it. */
#pragma once
#include "base/clock.h"
#include <stdatomic.h>

typedef enum TallyFigure {
    TALLY_STARTED,
    TALLY_ENDED,
    TALLY_FAILED,
    TALLY_NANOS,
    TALLY_BYTES_IN, /* These two are of the documents whose first pipeline it was. */
    TALLY_BYTES_OUT,
    TALLY_FIGURE_COUNT,
} TallyFigure;

typedef struct Tally {
    _Atomic int64_t figures[TALLY_FIGURE_COUNT];
} Tally;

static inline int64_t tally_get(const Tally *tally, TallyFigure figure)
{
    return atomic_load_explicit(&tally->figures[figure], memory_order_relaxed);
}

/* Here and below, `tally` may be NULL. */
static inline void tally_add(Tally *tally, TallyFigure figure, int64_t amount)
{
    if (tally)
        atomic_store_explicit(&tally->figures[figure], tally_get(tally, figure) + amount,
                              memory_order_relaxed);
}

/* The exact clock would cost more than a simple processor does. The coarse one charges a whole tick
 * to whatever runs when it ticks, which adds up to the same over many documents. */
static inline int64_t tally_start(Tally *tally)
{
    tally_add(tally, TALLY_STARTED, 1);
    return tally ? clock_coarse_nanos() : 0;
}

static inline void tally_end(Tally *tally, int64_t start, bool ok)
{
    if (!tally)
        return;
    tally_add(tally, TALLY_NANOS, clock_coarse_nanos() - start);
    tally_add(tally, TALLY_FAILED, !ok);
    tally_add(tally, TALLY_ENDED, 1);
}
