/* Hands work from the threads of one stage to those of the next, in order. It has no bound of its
 * own: a stage takes its buffers from a queue of spare ones, and so waits when it is ahead. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

/* The first member of whatever is queued. */
typedef struct Queued {
    struct Queued *next;
} Queued;

typedef struct Queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Queued *first, *last;
    bool is_closed, is_aborted;
} Queue;

#define QUEUE_INIT ((Queue){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

void queue_put(Queue *queue, Queued *item);
/* Waits; call it without a CPU slot. NULL once the queue is closed and empty, or aborted. */
void *queue_take(Queue *queue);
void queue_close(Queue *queue);
void queue_abort(Queue *queue);
