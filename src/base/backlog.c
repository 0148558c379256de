#include "base/backlog.h"
#include "base/memory.h"

struct BacklogJob {
    BacklogJob *next;
    void (*run)(void *context);
    void *context;
};

static void run_jobs(void *context)
{
    Backlog *backlog = context;
    pthread_mutex_lock(&backlog->lock);
    for (BacklogJob *job; (job = backlog->first);) {
        backlog->first = job->next;
        pthread_mutex_unlock(&backlog->lock);
        job->run(job->context);
        free(job);
        pthread_mutex_lock(&backlog->lock);
    }
    backlog->free_places++;
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_add(Backlog *backlog, void (*run)(void *context), void *context)
{
    BacklogJob *job = memory_new(BacklogJob);
    *job = (BacklogJob){.run = run, .context = context};
    pthread_mutex_lock(&backlog->lock);
    *(backlog->first ? &backlog->last->next : &backlog->first) = job;
    backlog->last = job;
    if (backlog->free_places > 0) {
        backlog->free_places--;
        errand_start(&backlog->errands, run_jobs, backlog);
    }
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_await(Backlog *backlog)
{
    errands_await(&backlog->errands);
}
