#include "base/breaker.h"
#include "base/cpu.h"
#include "base/cpu_load.h"
#include "support/test.h"
#include <pthread.h>
#include <unistd.h>

enum { MB = 1 << 20, SHARED = 64 * MB };

static Budget shared, first, second, third;
static Error err;

static int set_up(void **state UNUSED)
{
    budget_init(&shared, "request", SHARED, NULL);
    budget_init_cap(&first, SHARED / 2, &shared);
    budget_init_cap(&second, SHARED / 2, &shared);
    budget_init_cap(&third, SHARED / 2, &shared);
    return 0;
}

static void fill_shared(void)
{
    assert_ok(budget_reserve(&first, SHARED / 2, "rows", &err), err);
    assert_ok(budget_reserve(&second, SHARED / 2, "rows", &err), err);
}

static void a_cap_refuses_for_good_and_counts_for_its_breaker(void **state UNUSED)
{
    Refusal refusal;
    assert_false(budget_reserve(&first, SHARED / 2 + 1, "bulk items", &err));
    assert_true(breaker_read_refusal(&err, &refusal));
    assert_int_equal(refusal.wanted, SHARED / 2 + 1);
    assert_int_equal(refusal.limit, SHARED / 2);
    assert_true(refusal.is_permanent);
    assert_non_null(strstr(err.reason, "Send fewer items"));
    assert_int_equal(shared.trips, 1);
    assert_int_equal(shared.used, 0);
}

static void only_modest_requests_overdraw_a_shared_budget(void **state UNUSED)
{
    Refusal refusal;
    fill_shared();
    assert_false(budget_reserve(&third, 2 * MB, "rows", &err));
    assert_true(breaker_read_refusal(&err, &refusal));
    assert_false(refusal.is_permanent);
    assert_int_equal(refusal.wanted, SHARED + 2 * MB);
    assert_ok(budget_reserve(&third, MB / 2, "rows", &err), err);
    assert_ok(budget_check(&third, &err), err);
    assert_false(budget_check(&first, &err));
}

static void the_leeway_of_a_begun_reply_is_bounded(void **state UNUSED)
{
    fill_shared();
    budget_favour(&third);
    assert_ok(budget_reserve(&third, SHARED / 8, "rows", &err), err);
    assert_false(budget_reserve(&third, 1, "rows", &err));
    assert_int_equal(shared.used, SHARED + SHARED / 8);
}

static void only_a_refusal_without_a_label_takes_the_blame(void **state UNUSED)
{
    budget_charge(&first, SHARED);
    assert_false(budget_check(&first, &err));
    breaker_blame(&err, "aggregations");
    breaker_blame(&err, "highlight");
    assert_non_null(strstr(err.reason, "data for [aggregations] would be [67108864/64mb]"));
    error_set(&err, ERR_CANCELLED, "task cancelled");
    breaker_blame(&err, "aggregations");
    assert_string_equal(err.reason, "task cancelled");
}

static void *try_to_compute(void *outcome)
{
    if (cpu_try_acquire(false, outcome))
        cpu_release();
    return NULL;
}

static void a_full_queue_refuses_new_work(void **state UNUSED)
{
    Error queued = {0}, refused = {0};
    pthread_t waiter, latecomer;
    cpu_start(1);
    cpu_limit_queue(1);
    cpu_acquire();
    assert_int_equal(pthread_create(&waiter, NULL, try_to_compute, &queued), 0);
    while (cpu_load().waiting == 0)
        usleep(100);
    assert_int_equal(pthread_create(&latecomer, NULL, try_to_compute, &refused), 0);
    pthread_join(latecomer, NULL);
    cpu_release();
    pthread_join(waiter, NULL);
    assert_int_equal(queued.kind, ERR_NONE);
    assert_int_equal(refused.kind, ERR_REJECTED);
    assert_int_equal(cpu_load().rejected, 1);
    assert_int_equal(cpu_load().waiting, 0);
    cpu_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_cap_refuses_for_good_and_counts_for_its_breaker, set_up),
        cmocka_unit_test_setup(only_modest_requests_overdraw_a_shared_budget, set_up),
        cmocka_unit_test_setup(the_leeway_of_a_begun_reply_is_bounded, set_up),
        cmocka_unit_test_setup(only_a_refusal_without_a_label_takes_the_blame, set_up),
        cmocka_unit_test(a_full_queue_refuses_new_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
