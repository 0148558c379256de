#include "security/roles/name_set.h"
#include "support/test.h"
#include <fnmatch.h>

enum { LONGEST = 4 };

/* The texts over `alphabet` are numbered from 1, shortest first. */
static Str text_numbered(size_t number, const char *alphabet, Arena *arena)
{
    size_t base = strlen(alphabet), len = 0;
    char *text = arena_alloc(arena, LONGEST + 1);
    for (; number; number = (number - 1) / base)
        text[len++] = alphabet[(number - 1) % base];
    return (Str){text, len};
}

static NameSet set_of(Str pattern, Arena *arena)
{
    NameSet set = {0};
    Error err;
    assert_ok(name_set_add(&set, pattern, arena, &err), err);
    return set;
}

static void wildcards_match_as_a_shells_do(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    for (size_t p = 1; p <= 4 + 16 + 64; p++) {
        Str pattern = text_numbered(p, "a.*?", arena);
        NameSet set = set_of(pattern, arena);
        for (size_t n = 1; n <= 3 + 9 + 27 + 81; n++) {
            Str name = text_numbered(n, "a.b", arena);
            assert_int_equal(name_set_has(&set, name), fnmatch(pattern.ptr, name.ptr, 0) == 0);
        }
    }
    arena_free(arena);
}

static void a_covered_pattern_matches_nothing_more(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    size_t covered = 0;
    for (size_t w = 1; w <= 4 + 16 + 64; w++) {
        NameSet wide = set_of(text_numbered(w, "ab*?", arena), arena);
        for (size_t p = 1; p <= 4 + 16 + 64; p++) {
            Str pattern = text_numbered(p, "ab*?", arena);
            if (!name_set_plainly_covers(&wide, pattern))
                continue;
            covered++;
            for (size_t n = 1; n <= 2 + 4 + 8 + 16; n++) {
                Str name = text_numbered(n, "ab", arena);
                assert_true(fnmatch(pattern.ptr, name.ptr, 0) != 0 || name_set_has(&wide, name));
            }
        }
    }
    assert_true(covered > 500);
    arena_free(arena);
}

static void both_forms_of_the_restricted_names_agree(void **state UNUSED)
{
    static const char *const names[] = {".tasks", ".tasks-1", ".connector-notes", "xtasks",
                                        ".ds-a"};
    Arena *arena = arena_create(NULL);
    NameSet set = set_of(RESTRICTED_NAMES, arena);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(name_is_restricted(str_from(names[i])), i < 3);
        assert_int_equal(name_set_has(&set, str_from(names[i])), i < 3);
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wildcards_match_as_a_shells_do),
        cmocka_unit_test(a_covered_pattern_matches_nothing_more),
        cmocka_unit_test(both_forms_of_the_restricted_names_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
