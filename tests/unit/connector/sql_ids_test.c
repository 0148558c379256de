#include "base/map.h"
#include "connector/sources/sql/ids.h"
#include <setjmp.h>

#include <cmocka.h>

/* Every word of up to three of the characters that ids give a meaning to. */
static StrList all_words(Arena *arena)
{
    static const char letters[] = "a_%-2";
    VEC(Str) words = {0};
    vec_push(arena, &words, STR(""));
    for (size_t i = 0; words.items[i].len < 3; i++)
        for (const char *letter = letters; *letter; letter++)
            vec_push(arena, &words, arena_format(arena, "%s%c", words.items[i].ptr, *letter));
    return (StrList){words.items, words.len};
}

static void expect_new(Arena *arena, StrMap *seen, const SqlRelation *relation, Str first,
                       Str second)
{
    Buf id = {0};
    assert_true(sql_id_write(relation, (SqlCell[]){{first, SQL_TEXT}, {second, SQL_TEXT}}, &id));
    Str text = buf_move_to_arena(&id, arena);
    if (str_map_get(seen, text))
        fail_msg("two rows have the id %s", text.ptr);
    str_map_put(arena, seen, text, seen);
}

static void no_two_rows_share_an_id(UNUSED void **state)
{
    Arena *arena = arena_create(NULL);
    static const char *const prefixes[] = {"a_", "a_", "a__", "a_a_", "a_%2_", "a_%-_", "a_a_a_"};
    SqlColumn columns[2] = {{.kind = SQL_TEXT}, {.kind = SQL_TEXT}};
    size_t keys[] = {0, 1};
    StrList words = all_words(arena);
    for (size_t parity = 0; parity < 2; parity++) {
        SqlRelations relations = {0};
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            vec_push(arena, &relations,
                     (SqlRelation){.id_prefix = str_from(prefixes[i]),
                                   .columns = {columns, 2},
                                   .keys = {.items = keys, .len = 1 + (i + parity) % 2}});
        sql_ids_separate(&relations, arena);
        StrMap seen = {0};
        VEC_FOR_EACH(relation, &relations)
            VEC_FOR_EACH(first, &words)
                for (size_t i = 0; i < (relation->keys.len == 1 ? 1 : words.len); i++)
                    expect_new(arena, &seen, relation, *first, words.items[i]);
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_two_rows_share_an_id)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
