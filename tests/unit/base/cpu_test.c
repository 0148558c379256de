#include "base/cpu.h"
#include "base/cpu_load.h"
#include "base/memory.h"
#include "base/pool.h"
#include "support/test.h"
#include <stdatomic.h>
#include <unistd.h>

enum { SLOTS = 3, THREADS = 8, ROUNDS = 50, PIECES = 7 };

static _Atomic int computing, most_computing, pieces_run;

static void *create_counter(void)
{
    return memory_new(int);
}

static Pool counters = POOL_INIT(create_counter, free);

static void run_on_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, NULL), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *compute(void *unused UNUSED)
{
    for (int round = 0; round < ROUNDS; round++) {
        cpu_acquire();
        int *users = pool_take(&counters);
        int now = ++computing + 100 * (*users)++, most = most_computing;
        while (now > most && !atomic_compare_exchange_weak(&most_computing, &most, now))
            continue;
        usleep(50);
        --*users;
        computing--;
        pool_give(&counters, users);
        cpu_yield();
        cpu_release();
    }
    return NULL;
}

static void slots_bound_the_threads_and_pooled_objects_are_not_shared(void **state UNUSED)
{
    run_on_threads(compute);
    assert_in_range(most_computing, 1, SLOTS);
}

static bool run_leaf(void *context UNUSED, size_t piece UNUSED, Error *err UNUSED)
{
    cpu_resume(cpu_pause());
    pieces_run++;
    return true;
}

static bool run_branch(void *context UNUSED, size_t piece UNUSED, Error *err)
{
    return cpu_parallel(PIECES, run_leaf, NULL, err);
}

static void *run_nested(void *unused UNUSED)
{
    Error err;
    for (int round = 0; round < ROUNDS; round++) {
        cpu_acquire();
        cpu_parallel(PIECES, run_branch, NULL, &err);
        cpu_release();
    }
    return NULL;
}

static void nested_jobs_from_many_threads_all_end(void **state UNUSED)
{
    run_on_threads(run_nested);
    assert_int_equal(pieces_run, THREADS * ROUNDS * PIECES * PIECES);
}

/* Each piece waits for all the others, so this ends only if helpers join in. */
static bool meet_and_fail(void *arrived, size_t piece, Error *err)
{
    ++*(_Atomic int *)arrived;
    while (*(_Atomic int *)arrived < SLOTS)
        usleep(100);
    usleep(piece == 0 ? 5000 : 0);
    return error_set(err, ERR_INTERNAL, "piece %zu", piece);
}

static void the_lowest_failure_wins_and_no_more_pieces_start(void **state UNUSED)
{
    _Atomic int arrived = 0;
    Error err;
    cpu_acquire();
    assert_false(cpu_parallel(1000, meet_and_fail, &arrived, &err));
    cpu_release();
    assert_string_equal(err.reason, "piece 0");
    assert_int_equal(arrived, SLOTS);
}

static _Atomic bool may_end;

static void *hold_slot(void *unused UNUSED)
{
    cpu_acquire();
    while (!may_end)
        usleep(100);
    cpu_release();
    return NULL;
}

static void *end_holders_once_two_wait(void *unused UNUSED)
{
    while (cpu_load().waiting < 2)
        usleep(100);
    may_end = true;
    return NULL;
}

static void a_small_request_starts_at_once_and_queues_after_its_turn(void **state UNUSED)
{
    pthread_t threads[SLOTS + 2];
    for (size_t i = 0; i <= SLOTS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, hold_slot, NULL), 0);
    while (cpu_load().waiting < 1)
        usleep(100);
    Error err;
    cpu_limit_queue(1);
    assert_false(cpu_try_acquire(false, &err));
    assert_true(cpu_try_acquire(true, &err));
    assert_int_equal(cpu_load().busy, SLOTS + 1);
    assert_int_equal(pthread_create(&threads[SLOTS + 1], NULL, end_holders_once_two_wait, NULL), 0);
    while (!may_end)
        cpu_yield();
    cpu_release();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(cpu_load().busy, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_bound_the_threads_and_pooled_objects_are_not_shared),
        cmocka_unit_test(nested_jobs_from_many_threads_all_end),
        cmocka_unit_test(the_lowest_failure_wins_and_no_more_pieces_start),
        cmocka_unit_test(a_small_request_starts_at_once_and_queues_after_its_turn),
    };
    cpu_start(SLOTS);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_stop();
    return failures;
}
