#include "base/ticker.h"
#include "base/memory.h"
#include "base/wait.h"
#include <stdlib.h>

struct Ticker {
    const char *name;
    int64_t (*round)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
    bool stopping;
};

static void *run(void *subject)
{
    Ticker *ticker = subject;
    pthread_setname_np(pthread_self(), ticker->name);
    for (bool stopping = false; !stopping;) {
        int64_t pause = ticker->round(ticker->context);
        pthread_mutex_lock(&ticker->lock);
        if (!ticker->stopping)
            timed_condition_wait(&ticker->stop_asked, &ticker->lock, clock_millis() + pause);
        stopping = ticker->stopping;
        pthread_mutex_unlock(&ticker->lock);
    }
    return NULL;
}

Ticker *ticker_start(const char *name, int64_t (*round)(void *context), void *context)
{
    Ticker *ticker = memory_new(Ticker);
    *ticker = (Ticker){.name = name, .round = round, .context = context};
    pthread_mutex_init(&ticker->lock, NULL);
    timed_condition_init(&ticker->stop_asked);
    if (pthread_create(&ticker->thread, NULL, run, ticker) != 0)
        abort();
    return ticker;
}

void ticker_stop(Ticker *ticker)
{
    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->stop_asked);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->stop_asked);
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}
