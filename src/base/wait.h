/* Waiting on a condition variable until a time of the monotonic clock. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

/* Monotonic. */
int64_t clock_millis(void);

void timed_condition_init(pthread_cond_t *condition);
void timed_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_millis);
