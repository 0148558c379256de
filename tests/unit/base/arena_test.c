#include "base/buf.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/task.h"
#include "base/vec.h"
#include "support/test.h"

static void assert_filled(const uint8_t *data, size_t from, size_t to, uint8_t byte)
{
    for (size_t i = from; i < to; i++)
        if (data[i] != byte)
            fail_msg("byte %zu is %d, not %d", i, data[i], byte);
}

static void blocks_stay_apart_through_growth_and_reset(void **state UNUSED)
{
    Budget budget;
    budget_init(&budget, "test", INT64_MAX, NULL);
    Arena *arena = arena_create(&budget);
    Rng rng = {1};
    for (int round = 0; round < 10; round++) {
        uint8_t *blocks[40] = {0};
        size_t sizes[COUNT_OF(blocks)] = {0};
        for (int step = 0; step < 200; step++) {
            size_t at = rng_below(&rng, COUNT_OF(blocks));
            size_t size = sizes[at] + rng_below(&rng, 1U << rng_below(&rng, 16));
            blocks[at] = arena_grow(arena, blocks[at], sizes[at], size);
            assert_int_equal((uintptr_t)blocks[at] % 16, 0);
            assert_filled(blocks[at], sizes[at], size, 0);
            memset(blocks[at] + sizes[at], (int)at + 1, size - sizes[at]);
            sizes[at] = size;
        }
        for (size_t at = 0; at < COUNT_OF(blocks); at++)
            assert_filled(blocks[at], 0, sizes[at], (uint8_t)(at + 1));
        assert_int_equal(budget.used, arena_size(arena));
        arena_reset(arena);
        assert_int_equal(budget.used, arena_size(arena));
    }
    arena_free(arena);
    assert_int_equal(budget.used, 0);
}

static void a_refusal_charges_no_level(void **state UNUSED)
{
    Budget parent, child;
    budget_init(&parent, "parent", 100000, NULL);
    budget_init(&child, "child", INT64_MAX, &parent);
    Arena *arena = arena_create(&child);
    int64_t before = parent.used;
    Error err;
    assert_null(arena_try_alloc(arena, 200000, "rows", &err));
    assert_int_equal(err.kind, ERR_BREAKER);
    assert_non_null(strstr(err.reason, "[parent] Data too large, data for [rows]"));
    assert_null(arena_try_alloc(arena, SIZE_MAX, "rows", &err));
    Buf buf = {.budget = &child};
    assert_false(buf_try_reserve(&buf, 200000, "body", &err));
    assert_int_equal(parent.used, before);
    assert_int_equal(child.used, before);
    assert_true(budget_check(&child, &err));
    buf_reserve(&buf, 200000);
    assert_false(budget_check(&child, &err));
    buf_free(&buf);
    arena_free(arena);
    assert_int_equal(parent.used, 0);
}

static char order[8];

static void note(void *letter)
{
    order[strlen(order)] = *(char *)letter;
}

static void cleanups_run_latest_first_and_before_children(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    arena_defer(arena, note, "a");
    Arena *early = arena_create_child(arena), *late = arena_create_child(arena);
    arena_defer(early, note, "b");
    arena_defer(late, note, "c");
    arena_defer(arena, note, "d");
    arena_free(early);
    arena_free(arena);
    assert_string_equal(order, "bdac");
}

static void a_map_keeps_insertion_order(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    StrMap map = {0};
    assert_null(str_map_get(&map, STR("0")));
    for (size_t i = 0; i < 10000; i++)
        str_map_put(arena, &map, arena_format(arena, "%zu", i % 5000), (void *)(i + 1));
    assert_int_equal(map.len, 5000);
    for (size_t i = 0; i < 5000; i++) {
        Str key = arena_format(arena, "%zu", i);
        assert_str_is(map.items[i].key, key.ptr);
        assert_ptr_equal(str_map_get(&map, key), (void *)(i + 5001));
    }
    assert_null(str_map_get(&map, STR("5000")));
    arena_free(arena);
}

static bool always(void *context UNUSED)
{
    return true;
}

static ErrorKind check(Task *task)
{
    Error err;
    return task_check(task, &err) ? ERR_NONE : err.kind;
}

static void a_task_stops_for_each_reason(void **state UNUSED)
{
    Budget parent;
    budget_init(&parent, "parent", INT64_MAX, NULL);
    Task task;
    task_begin(&task, &parent, 1 << 20);
    assert_int_equal(check(&task), ERR_NONE);
    arena_alloc(task.arena, 2 << 20);
    assert_int_equal(check(&task), ERR_BREAKER);
    task.deadline_nanos = clock_nanos();
    assert_int_equal(check(&task), ERR_TIMEOUT);
    task.abandoned = always;
    task.next_poll_nanos = 0;
    assert_int_equal(check(&task), ERR_CANCELLED);
    task_end(&task);
    assert_int_equal(parent.used, 0);
}

static void an_overdrawn_parent_ends_only_the_large_task(void **state UNUSED)
{
    Budget parent;
    budget_init(&parent, "parent", 1 << 20, NULL);
    Task small, large;
    task_begin(&small, &parent, INT64_MAX);
    task_begin(&large, &parent, INT64_MAX);
    arena_alloc(large.arena, 2 << 20);
    assert_int_equal(check(&small), ERR_NONE);
    assert_int_equal(check(&large), ERR_BREAKER);
    task_end(&small);
    task_end(&large);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_stay_apart_through_growth_and_reset),
        cmocka_unit_test(a_refusal_charges_no_level),
        cmocka_unit_test(cleanups_run_latest_first_and_before_children),
        cmocka_unit_test(a_map_keeps_insertion_order),
        cmocka_unit_test(a_task_stops_for_each_reason),
        cmocka_unit_test(an_overdrawn_parent_ends_only_the_large_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
