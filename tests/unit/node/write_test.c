#include "node/write/ids.h"
#include "node/write/update.h"
#include "support/test.h"

static void generated_ids_ascend_and_are_url_safe(void **state UNUSED)
{
    char previous[GENERATED_ID_LEN] = {0}, text[GENERATED_ID_LEN + 1] = {0};
    for (size_t count = 1; count < 600000; count *= 3) {
        uint64_t first = generated_ids_reserve(count);
        for (size_t i = 0; i < count; i++) {
            generated_id_format(first + i, text);
            assert_true(memcmp(previous, text, GENERATED_ID_LEN) < 0);
            memcpy(previous, text, GENERATED_ID_LEN);
        }
        assert_null(strpbrk(text, "+/=%?# "));
    }
}

static void check_merge(const char *source, const char *changes, const char *merged, bool differs)
{
    Error err;
    Arena *arena = arena_create(NULL);
    JsonWriter out = {0};
    assert_int_equal(update_merge(json_parse(arena, str_from(source), &err),
                                  json_parse(arena, str_from(changes), &err), arena, &out),
                     differs);
    assert_str_is(buf_str(&out.buf), merged);
    buf_free(&out.buf);
    arena_free(arena);
}

static void objects_merge_and_other_values_replace(void **state UNUSED)
{
    check_merge("{\"a\":{\"b\":1,\"c\":2},\"d\":[1,2]}", "{\"e\":0,\"d\":[3],\"a\":{\"c\":null}}",
                "{\"a\":{\"b\":1,\"c\":null},\"d\":[3],\"e\":0}", true);
    check_merge("{\"a\":1}", "{\"a\":{}}", "{\"a\":{}}", true);
    check_merge("{\"a\":{\"b\":1}}", "{\"a\":{}}", "{\"a\":{\"b\":1}}", false);
}

static void only_equal_values_are_no_change(void **state UNUSED)
{
    check_merge("{\"a\":[{\"x\":1,\"y\":2}]}", "{\"a\":[{\"y\":2,\"x\":1}]}",
                "{\"a\":[{\"y\":2,\"x\":1}]}", false);
    check_merge("{\"a\":1.5}", "{\"a\":1.50}", "{\"a\":1.50}", false);
    check_merge("{\"a\":[1,2]}", "{\"a\":[2,1]}", "{\"a\":[2,1]}", true);
    check_merge("{\"a\":1}", "{\"a\":1.0}", "{\"a\":1.0}", true);
    check_merge("{\"a\":1}", "{\"a\":\"1\"}", "{\"a\":\"1\"}", true);
    check_merge("{\"a\":18446744073709551616}", "{\"a\":18446744073709551617}",
                "{\"a\":18446744073709551617}", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_ids_ascend_and_are_url_safe),
        cmocka_unit_test(objects_merge_and_other_values_replace),
        cmocka_unit_test(only_equal_values_are_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
