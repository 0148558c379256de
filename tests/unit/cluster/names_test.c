#include "cluster/names.h"
#include "cluster/template/catalog.h"
#include "support/test.h"

/* 2024-03-22T23:30:00Z */
static const int64_t now_millis = 1711150200000;

static void works_out_dates_in_names(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"plain-{now}", "plain-{now}"},
        {"<logs-{now/d}>", "logs-2024.03.22"},
        {"<logs-{now/M-1M{yyyy.MM}}>", "logs-2024.02"},
        {"<logs-{now/d{yyyy.MM.dd|+12:00}}>", "logs-2024.03.23"},
        {"<a\\{b\\}-{now{yyyy}}-{now+1y{yyyy}}>", "a{b}-2024-2025"},
        {"<logs-{now/d>", NULL},
        {"<logs}>", NULL},
        {"<{now{}}>", NULL},
        {"<>", NULL},
    };
    Arena *arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str name = str_from(cases[i][0]);
        Error err;
        assert_int_equal(name_expand_dates(&name, now_millis, arena, &err), cases[i][1] != NULL);
        if (cases[i][1])
            assert_string_equal(name.ptr, cases[i][1]);
    }
    arena_free(arena);
}

/* The string of `length` that `number` stands for in base `base`. */
static Str spell(unsigned number, unsigned length, unsigned base, Arena *arena)
{
    char *text = arena_alloc(arena, length + 1);
    for (unsigned i = 0; i < length; i++, number /= base)
        text[i] = "ab*"[number % base];
    return (Str){text, length};
}

static bool some_name_matches_both(Str a, Str b, Arena *arena)
{
    for (unsigned length = 0; length <= a.len + b.len; length++) {
        for (unsigned number = 0; number < 1U << length; number++) {
            Str name = spell(number, length, 2, arena);
            if (str_matches_glob(name, a) && str_matches_glob(name, b))
                return true;
        }
    }
    return false;
}

static Definition template_for(Str pattern, Arena *arena)
{
    Error err;
    Str text = arena_format(arena, "{\"index_patterns\":[\"%s\"]}", pattern.ptr);
    return (Definition){.body = json_parse(arena, text, &err)};
}

static void patterns_overlap_when_a_name_matches_both(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    for (unsigned i = 0; i < 81; i++) {
        for (unsigned j = 0; j < 27; j++) {
            Str a = spell(i, 4, 3, arena), b = spell(j, 3, 3, arena);
            Definition one = template_for(a, arena), other = template_for(b, arena);
            bool expected = some_name_matches_both(a, b, arena);
            assert_int_equal(templates_overlap(&one, &other), expected);
            assert_int_equal(templates_overlap(&other, &one), expected);
            arena_reset(arena);
        }
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(works_out_dates_in_names),
        cmocka_unit_test(patterns_overlap_when_a_name_matches_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
