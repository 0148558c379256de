/* Threads for work that mostly waits, such as a call to a peer. An errand never queues: it gets an
 * idle thread or a new one, and starts without a CPU slot. Idle threads end after a while. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

/* Errands that someone will wait for. Must not move while any is running. */
typedef struct Errands {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    size_t running;
} Errands;

#define ERRANDS_INIT ((Errands){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

/* May be called with a lock held. */
void errand_start(Errands *errands, void (*run)(void *context), void *context);
/* Returns once none is running. Gives up the CPU slot meanwhile. */
void errands_await(Errands *errands);
