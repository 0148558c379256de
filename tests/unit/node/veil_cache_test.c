#include "node/veil/cache.h"
#include "support/test.h"

enum { VALUE_BYTES = 100000, LIMIT = 3 * VALUE_BYTES + VALUE_BYTES / 2 };

static void note_freed(void *flag)
{
    *(bool *)flag = true;
}

static const void *keep(const char *key, size_t bytes, bool *freed, Arena *holder)
{
    Keepsake kept = {arena_create(NULL), key, bytes};
    arena_defer(kept.arena, note_freed, freed);
    return veil_cache_keep(str_from(key), kept, LIMIT, holder);
}

static void drops_the_least_recently_used_once_nobody_holds_it(void **state UNUSED)
{
    static bool freed[6];
    Arena *holder = arena_create(NULL), *reader = arena_create(NULL);
    keep("a", VALUE_BYTES, &freed[0], holder);
    keep("b", VALUE_BYTES, &freed[1], reader);
    keep("c", VALUE_BYTES, &freed[2], holder);
    assert_string_equal(veil_cache_find(STR("a"), holder), "a");
    keep("d", VALUE_BYTES, &freed[3], holder);
    assert_string_equal(keep("huge", LIMIT + 1, &freed[4], holder), "huge");
    keep("d", VALUE_BYTES, &freed[5], holder);
    arena_reset(holder);
    assert_null(veil_cache_find(STR("b"), holder));
    assert_null(veil_cache_find(STR("huge"), holder));
    assert_memory_equal(freed, ((bool[]){false, false, false, false, true, true}), sizeof freed);
    arena_free(reader);
    assert_true(freed[1]);
    assert_string_equal(veil_cache_find(STR("c"), holder), "c");
    arena_free(holder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drops_the_least_recently_used_once_nobody_holds_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
