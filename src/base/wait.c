#include "base/wait.h"
#include "base/clock.h"

int64_t clock_millis(void)
{
    return clock_nanos() / NANOS_PER_MILLI;
}

void timed_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void timed_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_millis)
{
    struct timespec until = {until_millis / 1000, until_millis % 1000 * NANOS_PER_MILLI};
    pthread_cond_timedwait(condition, lock, &until);
}
