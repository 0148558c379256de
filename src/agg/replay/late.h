/* Runs that start while a result is being finished share the deadline of the search's own. */
#pragma once
#include "agg/agg.h"
#include "base/clock.h"

static inline void late_run_begin(AggRun *run, const AggFinish *finish)
{
    run->deadline_nanos = finish->run_count ? finish->runs[0]->deadline_nanos : 0;
}

/* Call before each window. */
static inline bool late_run_has_time(AggRun *run)
{
    run->timed_out |= run->deadline_nanos && clock_nanos() > run->deadline_nanos;
    return !run->timed_out;
}

/* Once its own results are finished, which may have taken later runs still. */
static inline void late_run_end(const AggRun *run, const AggFinish *finish)
{
    if (run->timed_out)
        finish->runs[0]->timed_out = true;
}
