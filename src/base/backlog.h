/* Jobs that may wait for a disk or a peer, run in order by a limited number of errands. */
#pragma once
#include "base/errand.h"

typedef struct BacklogJob BacklogJob;

typedef struct Backlog {
    pthread_mutex_t lock;
    Errands errands;
    unsigned free_places;
    BacklogJob *first, *last;
} Backlog;

#define BACKLOG_INIT(limit) ((Backlog){PTHREAD_MUTEX_INITIALIZER, ERRANDS_INIT, limit, NULL, NULL})

/* May be called with a lock held. */
void backlog_add(Backlog *backlog, void (*run)(void *context), void *context);
/* Returns once no job is left. */
void backlog_await(Backlog *backlog);
