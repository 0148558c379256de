/* One lock guards the slots and the jobs; it is held for a few instructions at a time. A helper
 * claims a piece only once it is awake and has a slot, so a caller never waits for a wake-up. */
#include "base/cpu.h"
#include "base/clock.h"
#include "base/cpu_load.h"
#include "base/memory.h"
#include "base/warrant.h"
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TURN_NANOS = 500000, SPIN_NANOS = 30000, BACKGROUND_NICENESS = 10 };
enum { QUICK_STARTS_PER_SLOT = 3 };
/* A piece is slow after the first, and the rest of a job if it would take the second. */
enum { QUICK_NANOS = 45000, QUICK_REST_NANOS = 60000 };

typedef struct Waiter {
    struct Waiter *next;
    pthread_cond_t wake;
    bool granted;
} Waiter;

typedef struct Job {
    struct Job *next;
    CpuWork work;
    void *context;
    Warrant warrant;
    size_t count;
    size_t claimed;
    int64_t start_nanos; /* 0 once it wants help at once. */
    size_t failed_piece; /* `count` while none has failed. */
    Error *err;
    _Atomic unsigned helpers_inside;
    pthread_cond_t helpers_left;
} Job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work_ready;
    _Atomic unsigned slots; /* 0 while stopped. */
    long busy;              /* Threads that hold a slot. */
    long quick_starts;      /* Those that compute beside them, for one turn. */
    Waiter *first_waiter, *last_waiter;
    int64_t waiting, queue_size, rejected;
    _Atomic bool has_waiters;
    Job *jobs; /* Those with unclaimed pieces, oldest first. */
    pthread_t *helpers;
    unsigned helper_count;
} cpu = {.lock = PTHREAD_MUTEX_INITIALIZER,
         .work_ready = PTHREAD_COND_INITIALIZER,
         .queue_size = INT64_MAX};

static _Thread_local bool holds_slot, is_quick_start;
/* When this thread first saw others waiting for its slot; 0 before that. */
static _Thread_local int64_t contended_since;

/* When this thread's newest job stops being too quick to call a helper for; 0 if it has none. */
static _Thread_local int64_t help_due;

static bool has_free_slot(void)
{
    return cpu.slots == 0 || cpu.busy < (long)cpu.slots;
}

static bool has_idle_core(void)
{
    return cpu.busy + cpu.quick_starts < (long)cpu.slots;
}

static void take_slot_locked(void)
{
    cpu.busy++;
    holds_slot = true;
    contended_since = 0;
}

static void start_quickly_locked(void)
{
    cpu.quick_starts++;
    holds_slot = is_quick_start = true;
    contended_since = 0;
}

static void grant_free_slots_locked(void)
{
    while (cpu.first_waiter && has_free_slot()) {
        Waiter *waiter = cpu.first_waiter;
        cpu.first_waiter = waiter->next;
        cpu.has_waiters = cpu.first_waiter != NULL;
        cpu.waiting--;
        cpu.busy++;
        waiter->granted = true;
        pthread_cond_signal(&waiter->wake);
    }
}

static void pass_slot_on_locked(void)
{
    --*(is_quick_start ? &cpu.quick_starts : &cpu.busy);
    holds_slot = is_quick_start = false;
    grant_free_slots_locked();
}

static void give_slot_locked(void)
{
    pass_slot_on_locked();
    if (cpu.jobs && has_idle_core())
        pthread_cond_signal(&cpu.work_ready);
}

static void queue_for_slot_locked(void)
{
    Waiter waiter = {.wake = PTHREAD_COND_INITIALIZER};
    if (cpu.first_waiter)
        cpu.last_waiter->next = &waiter;
    else
        cpu.first_waiter = &waiter;
    cpu.last_waiter = &waiter;
    cpu.waiting++;
    cpu.has_waiters = true;
    while (!waiter.granted)
        pthread_cond_wait(&waiter.wake, &cpu.lock);
    if (cpu.last_waiter == &waiter)
        cpu.last_waiter = NULL;
    pthread_cond_destroy(&waiter.wake);
    holds_slot = true;
    contended_since = 0;
}

/* With an `err`, a full queue refuses. */
static bool acquire(bool is_small, Error *err)
{
    if (holds_slot)
        return true;
    pthread_mutex_lock(&cpu.lock);
    int64_t waiting = cpu.waiting, queue_size = cpu.queue_size;
    if (has_free_slot())
        take_slot_locked();
    else if (is_small &&
             cpu.quick_starts < MIN(QUICK_STARTS_PER_SLOT * (int64_t)cpu.slots, queue_size))
        start_quickly_locked();
    else if (err && waiting >= queue_size)
        cpu.rejected++;
    else
        queue_for_slot_locked();
    pthread_mutex_unlock(&cpu.lock);
    return holds_slot ||
           error_set(err, ERR_REJECTED,
                     "rejected execution: [%" PRId64 "] requests are waiting to compute, and "
                     "[thread_pool.cpu.queue_size] is [%" PRId64 "]. Try again later",
                     waiting, queue_size);
}

void cpu_acquire(void)
{
    acquire(false, NULL);
}

bool cpu_try_acquire(bool is_small, Error *err)
{
    return acquire(is_small, err);
}

void cpu_limit_queue(int64_t size)
{
    pthread_mutex_lock(&cpu.lock);
    cpu.queue_size = size;
    pthread_mutex_unlock(&cpu.lock);
}

void cpu_release(void)
{
    if (!holds_slot)
        return;
    pthread_mutex_lock(&cpu.lock);
    give_slot_locked();
    pthread_mutex_unlock(&cpu.lock);
}

bool cpu_pause(void)
{
    bool held = holds_slot;
    cpu_release();
    return held;
}

void cpu_resume(bool held)
{
    if (held)
        cpu_acquire();
}

void cpu_expect_slow(void)
{
    if (help_due)
        pthread_cond_signal(&cpu.work_ready);
    help_due = 0;
}

void cpu_yield(void)
{
    if (UNLIKELY(help_due) && clock_nanos() > help_due)
        cpu_expect_slow();
    if (LIKELY(!cpu.has_waiters) || !holds_slot)
        return;
    int64_t now = clock_nanos();
    if (!contended_since)
        contended_since = now;
    if (now - contended_since < TURN_NANOS)
        return;
    cpu_release();
    cpu_acquire();
}

static void close_job_locked(Job *job)
{
    job->claimed = job->count;
    for (Job **link = &cpu.jobs; *link; link = &(*link)->next) {
        if (*link == job) {
            *link = job->next;
            return;
        }
    }
}

/* Unlocks while the piece runs. */
static void run_next_piece_locked(Job *job)
{
    size_t piece = job->claimed++;
    if (job->claimed == job->count)
        close_job_locked(job);
    /* The clock starts anew for each piece, unless the rest would take long at this pace. */
    int64_t now = job->start_nanos ? clock_nanos() : 0;
    if (job->start_nanos && piece > 0 &&
        (now - job->start_nanos) * (int64_t)(job->count - piece) >
            QUICK_REST_NANOS * (int64_t)piece)
        job->start_nanos = 0;
    bool waits = job->start_nanos && cpu.jobs == job && !job->next;
    bool room_for_help = cpu.jobs && has_idle_core() && !waits;
    help_due = waits ? now + QUICK_NANOS : 0;
    pthread_mutex_unlock(&cpu.lock);
    if (room_for_help)
        pthread_cond_signal(&cpu.work_ready); /* Whoever wakes calls the next in turn. */
    Error err;
    Warrant own = warrant_swap(job->warrant);
    bool ok = job->work(job->context, piece, &err);
    warrant_swap(own);
    help_due = 0;
    pthread_mutex_lock(&cpu.lock);
    if (!ok && piece < job->failed_piece) {
        job->failed_piece = piece;
        if (job->err)
            *job->err = err;
        close_job_locked(job);
    }
}

static void *run_helper(void *unused UNUSED)
{
    pthread_setname_np(pthread_self(), "helper");
    pthread_mutex_lock(&cpu.lock);
    while (cpu.slots) {
        Job *job = cpu.jobs;
        if (!job || !has_idle_core()) {
            pthread_cond_wait(&cpu.work_ready, &cpu.lock);
            continue;
        }
        take_slot_locked();
        job->helpers_inside++;
        run_next_piece_locked(job);
        if (--job->helpers_inside == 0)
            pthread_cond_signal(&job->helpers_left);
        if (holds_slot) /* A queued request goes before any further help. */
            pass_slot_on_locked();
    }
    pthread_mutex_unlock(&cpu.lock);
    return NULL;
}

static void await_helpers_locked(Job *job)
{
    /* The last piece usually ends sooner than a sleep and a wake-up would. */
    pthread_mutex_unlock(&cpu.lock);
    int64_t until = clock_nanos() + SPIN_NANOS;
    while (job->helpers_inside && clock_nanos() < until)
        continue;
    pthread_mutex_lock(&cpu.lock);
    if (!job->helpers_inside)
        return;
    bool held = holds_slot;
    if (held)
        give_slot_locked();
    while (job->helpers_inside)
        pthread_cond_wait(&job->helpers_left, &cpu.lock);
    if (held)
        take_slot_locked(); /* Without queueing: it stands in for the helper that just ended. */
}

static bool run_job(size_t count, CpuWork work, void *context, bool may_be_quick, Error *err)
{
    if (count <= 1 || cpu.slots <= 1) {
        Error ignored;
        for (size_t piece = 0; piece < count; piece++)
            if (!work(context, piece, err ? err : &ignored))
                return false;
        return true;
    }
    Job job = {.work = work,
               .context = context,
               .warrant = warrant_now(),
               .count = count,
               .start_nanos = may_be_quick ? clock_nanos() : 0,
               .failed_piece = count,
               .err = err,
               .helpers_left = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&cpu.lock);
    Job **link = &cpu.jobs;
    while (*link)
        link = &(*link)->next;
    *link = &job;
    while (job.claimed < count)
        run_next_piece_locked(&job);
    if (job.helpers_inside)
        await_helpers_locked(&job);
    pthread_mutex_unlock(&cpu.lock);
    pthread_cond_destroy(&job.helpers_left);
    return job.failed_piece == count;
}

bool cpu_parallel(size_t count, CpuWork work, void *context, Error *err)
{
    return run_job(count, work, context, false, err);
}

bool cpu_parallel_if_slow(size_t count, CpuWork work, void *context, Error *err)
{
    return run_job(count, work, context, true, err);
}

void cpu_start(unsigned slots)
{
    slots = MAX(slots, 1U);
    cpu.slots = slots;
    cpu.helpers = memory_array(pthread_t, slots);
    /* With fewer helpers than asked for, callers simply do more of their own work. */
    while (cpu.helper_count < slots &&
           pthread_create(&cpu.helpers[cpu.helper_count], NULL, run_helper, NULL) == 0)
        cpu.helper_count++;
}

void cpu_stop(void)
{
    pthread_mutex_lock(&cpu.lock);
    cpu.slots = 0;
    grant_free_slots_locked();
    pthread_cond_broadcast(&cpu.work_ready);
    pthread_mutex_unlock(&cpu.lock);
    while (cpu.helper_count)
        pthread_join(cpu.helpers[--cpu.helper_count], NULL);
    free(cpu.helpers);
    cpu.helpers = NULL;
}

unsigned cpu_slot_count(void)
{
    unsigned slots = cpu.slots;
    return slots ? slots : 1;
}

CpuLoad cpu_load(void)
{
    pthread_mutex_lock(&cpu.lock);
    CpuLoad load = {cpu.slots, cpu.busy + cpu.quick_starts, cpu.waiting, cpu.queue_size,
                    cpu.rejected};
    pthread_mutex_unlock(&cpu.lock);
    return load;
}

void cpu_lower_priority(void)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(), BACKGROUND_NICENESS);
}
