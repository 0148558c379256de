#include "base/clock.h"
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 * NANOS_PER_MILLI + now.tv_nsec;
}

int64_t clock_nanos(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_coarse_nanos(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

int64_t clock_epoch_millis(void)
{
    return read_clock(CLOCK_REALTIME) / NANOS_PER_MILLI;
}
