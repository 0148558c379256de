#include "support/arena_fixture.h"
#include "support/test.h"
#include "json/writer.h"

static const Json *parse(Arena *arena, Str text)
{
    Error err;
    const Json *json = json_parse(arena, text, &err);
    assert_ok(json, err);
    return json;
}

static void assert_refused(Arena *arena, Str text, const char *opening)
{
    Error err;
    if (json_parse(arena, text, &err))
        fail_msg("[%.*s] was accepted", STR_ARG(text));
    assert_int_equal(err.kind, ERR_CONTENT_PARSE);
    if (!str_starts_with(str_from(err.reason), str_from(opening)))
        fail_msg("[%.*s] gave [%s]", STR_ARG(text), err.reason);
}

static void tokens_keep_text_and_values(void **state)
{
    const Json *root = parse(*state, STR("\xEF\xBB\xBF { \"a\\n\" : [ -9223372036854775808 , 1.50,"
                                         "9223372036854775808, true ] ,\"\":\"\\ud83d\\ude00\\ud800"
                                         "\\/\\u0041\" }\r\n"));
    assert_int_equal(root->span, 7);
    const Json *array = json_get(root, "a\n");
    assert_int_equal(array->len, 4);
    assert_str_is(array->text, "[ -9223372036854775808 , 1.50,9223372036854775808, true ]");
    assert_true(array[1].type == JSON_INT && array[1].integer == INT64_MIN);
    assert_null(array[1].key.ptr);
    assert_true(array[2].type == JSON_REAL && array[2].real == 1.5);
    assert_str_is(array[2].text, "1.50");
    assert_true(array[3].type == JSON_REAL && array[3].real == 0x1p63);
    assert_true(array[4].type == JSON_BOOL && array[4].boolean);
    assert_str_is(json_get(root, "")->text, "😀\xEF\xBF\xBD/A");
}

static void malformed_text_is_refused_with_its_place(void **state)
{
    const char *const cases[][2] = {
        {"", "[1:1] Unexpected end"},
        {" \n", "[2:1] Unexpected end"},
        {"{\"a\":1", "[1:7] Unexpected end"},
        {"{\"a\":\"b", "[1:8] Unexpected end"},
        {"{\n\"a\" 1}", "[2:5] Unexpected character ('1')"},
        {"{\"a\":1,}", "[1:8] Unexpected character ('}')"},
        {"[1,]", "[1:4] Unexpected character (']')"},
        {"[1}", "[1:3]"},
        {"{} {}", "[1:4]"},
        {"[\"a\"b]", "[1:5]"},
        {"[\"\t\"]", "[1:3] Illegal unquoted"},
        {"[\"\xFF\"]", "[1:3] Invalid UTF-8"},
        {"[\"\\x\"]", "[1:2] Unrecognized character escape"},
        {"[\"\\u12\"]", "[1:2] Unrecognized character escape"},
        {"{\"a\":1,\"\\u0061\":2}", "[1:17] Duplicate field 'a'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, str_from(cases[i][0]), cases[i][1]);
    Str tokens = STR("01 - +1 1. .5 1e 1e+ 1.e3 12x 0x1 NaN -Infinity tru nulll 1\"a\" \\\"");
    for (Str token; str_split_next(&tokens, ' ', &token);)
        assert_refused(*state, token, "[1:1] Unrecognized token");
}

static void duplicates_are_found_in_objects_of_any_size(void **state)
{
    for (unsigned size = 1; size < 100000; size += 1 + size / 2 * (size > 60)) {
        Buf text = {0};
        for (unsigned i = 0; i < size; i++)
            buf_format(&text, "%c\"k%u\":0", i ? ',' : '{', i);
        buf_append_char(&text, '}');
        assert_int_equal(parse(*state, buf_str(&text))->len, size);
        text.len--;
        buf_format(&text, ",\"k%u\":0}", size / 2);
        assert_refused(*state, buf_str(&text), "[1:");
        buf_free(&text);
    }
}

static void depth_and_memory_are_limited(void **state)
{
    char nested[2 * JSON_MAX_DEPTH + 2];
    memset(nested, '[', JSON_MAX_DEPTH + 1);
    memset(nested + JSON_MAX_DEPTH + 1, ']', JSON_MAX_DEPTH + 1);
    assert_refused(*state, (Str){nested, sizeof nested}, "[1:201] Nesting depth");
    assert_int_equal(parse(*state, (Str){nested + 1, sizeof nested - 2})->span, JSON_MAX_DEPTH);

    Budget budget;
    budget_init(&budget, "test", 4 << 20, NULL);
    Arena *arena = arena_create(&budget);
    Buf text = {0};
    for (int i = 0; i < 200000; i++)
        buf_append_str(&text, i ? STR(",0") : STR("[0"));
    buf_append_char(&text, ']');
    Error err;
    assert_null(json_parse_padded(arena, buf_str(&text), &err));
    assert_int_equal(err.kind, ERR_BREAKER);
    arena_free(arena);
    assert_int_equal(budget.used, 0);
    buf_free(&text);
}

static void written_strings_read_back(void **state)
{
    static const char *const pieces[] = {"a", "sixteen letters ", "\"", "\\", "\n", "\001", "é",
                                         "😀"};
    Rng rng = {4};
    for (int i = 0; i < 3000; i++) {
        Buf text = {0};
        for (uint32_t count = rng_below(&rng, 20); count; count--)
            buf_append_str(&text, str_from(pieces[rng_below(&rng, COUNT_OF(pieces))]));
        JsonWriter out = {0}, again = {0};
        json_begin_object(&out);
        json_key_str(&out, buf_str(&text));
        json_string(&out, buf_str(&text));
        json_end_object(&out);
        const Json *root = parse(*state, buf_str(&out.buf));
        assert_true(str_equals(root[1].key, buf_str(&text)));
        assert_true(str_equals(root[1].text, buf_str(&text)));
        json_value(&again, root);
        assert_true(str_equals(buf_str(&again.buf), buf_str(&out.buf)));
        buf_free(&text);
        buf_free(&out.buf);
        buf_free(&again.buf);
    }
    JsonWriter out = {0};
    json_string(&out, STR("a\xC3(\xED\xA0"));
    assert_str_is(buf_str(&out.buf), "\"a\xEF\xBF\xBD(\xEF\xBF\xBD\xEF\xBF\xBD\"");
    buf_free(&out.buf);
}

static void options_are_coerced_or_named(void **state)
{
    const Json *root = parse(*state, STR("{\"size\":\"5\",\"on\":\"yes\",\"big\":1e30}"));
    Error err;
    int number = 0;
    bool flag;
    assert_true(json_read_int(json_get(root, "size"), 0, 9, &number, &err) && number == 5);
    assert_false(json_read_int(json_get(root, "size"), 0, 4, &number, &err));
    assert_non_null(strstr(err.reason, "[size]"));
    assert_false(json_read_int(json_get(root, "big"), 0, 4, &number, &err));
    assert_false(json_read_bool(json_get(root, "on"), &flag, &err));
    assert_non_null(strstr(err.reason, "[on]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_keep_text_and_values),
        cmocka_unit_test(malformed_text_is_refused_with_its_place),
        cmocka_unit_test(duplicates_are_found_in_objects_of_any_size),
        cmocka_unit_test(depth_and_memory_are_limited),
        cmocka_unit_test(written_strings_read_back),
        cmocka_unit_test(options_are_coerced_or_named),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
