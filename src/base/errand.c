#include "base/errand.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/wait.h"
#include <unistd.h>

enum { IDLE_MILLIS = 5000, STACK_BYTES = 8 << 20, NO_THREAD_PAUSE_MICROS = 10000 };

typedef struct Runner {
    struct Runner *next_idle;
    pthread_cond_t wanted;
    Errands *errands; /* NULL while it has nothing to do. */
    void (*run)(void *context);
    void *context;
} Runner;

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static Runner *idle_runners; /* The last to rest comes first, so that the others time out. */

static void count_ended(Errands *errands)
{
    pthread_mutex_lock(&errands->lock);
    if (--errands->running == 0)
        pthread_cond_broadcast(&errands->ended);
    pthread_mutex_unlock(&errands->lock);
}

static bool await_errand(Runner *runner)
{
    int64_t until = clock_millis() + IDLE_MILLIS;
    pthread_mutex_lock(&idle_lock);
    runner->errands = NULL;
    runner->next_idle = idle_runners;
    idle_runners = runner;
    while (!runner->errands && clock_millis() < until)
        timed_condition_wait(&runner->wanted, &idle_lock, until);
    bool wanted = runner->errands != NULL;
    if (!wanted) {
        Runner **link = &idle_runners;
        while (*link != runner)
            link = &(*link)->next_idle;
        *link = runner->next_idle;
    }
    pthread_mutex_unlock(&idle_lock);
    return wanted;
}

static void *run_errands(void *context)
{
    Runner *runner = context;
    do {
        runner->run(runner->context);
        count_ended(runner->errands);
    } while (await_errand(runner));
    pthread_cond_destroy(&runner->wanted);
    free(runner);
    return NULL;
}

static void start_runner(Errands *errands, void (*run)(void *), void *context)
{
    Runner *runner = memory_new(Runner);
    *runner = (Runner){.errands = errands, .run = run, .context = context};
    timed_condition_init(&runner->wanted);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    while (pthread_create(&thread, &attributes, run_errands, runner) != 0)
        usleep(NO_THREAD_PAUSE_MICROS);
    pthread_attr_destroy(&attributes);
}

void errand_start(Errands *errands, void (*run)(void *context), void *context)
{
    pthread_mutex_lock(&errands->lock);
    errands->running++;
    pthread_mutex_unlock(&errands->lock);

    pthread_mutex_lock(&idle_lock);
    Runner *runner = idle_runners;
    if (runner) {
        idle_runners = runner->next_idle;
        runner->errands = errands;
        runner->run = run;
        runner->context = context;
        pthread_cond_signal(&runner->wanted);
    }
    pthread_mutex_unlock(&idle_lock);
    if (!runner)
        start_runner(errands, run, context);
}

void errands_await(Errands *errands)
{
    pthread_mutex_lock(&errands->lock);
    bool held = errands->running > 0 && cpu_pause();
    while (errands->running > 0)
        pthread_cond_wait(&errands->ended, &errands->lock);
    pthread_mutex_unlock(&errands->lock);
    cpu_resume(held);
}
