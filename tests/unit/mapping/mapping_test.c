#include "mapping/fixture.h"

static void prints_sorted_and_without_defaults(void **state)
{
    Arena *arena = *state;
    assert_str_is(mapping_json(merged(arena, NULL, NULL)), "{}");
    const Mapping *mapping = merged(
        arena, NULL,
        "{'properties':{'z':{'type':'text','index':true,'norms':'false','copy_to':'a.b','fields':{'"
        "raw':{'type':'keyword','ignore_above':'9'}}},"
        "'a.b':{'type':'date','format':'yyyy','meta':{'unit':'y'}},'off':{'enabled':false},'a':{'"
        "dynamic':'strict','properties':{}}},"
        "'_routing':{'required':true},'dynamic':false,'_meta':{'v': [1]},'date_detection':true}");
    const char *expected =
        quoted(arena, "{'dynamic':'false','_meta':{'v':[1]},'_routing':{'required':true},'date_"
                      "detection':true,'properties':{"
                      "'a':{'dynamic':'strict','properties':{'b':{'type':'date','format':'yyyy','"
                      "meta':{'unit':'y'}}}},'off':{'type':'object','enabled':false},"
                      "'z':{'type':'text','norms':false,'copy_to':['a.b'],'fields':{'raw':{'type':'"
                      "keyword','ignore_above':9}}}}}")
            .ptr;
    assert_str_is(mapping_json(mapping), expected);
    assert_str_is(mapping_json(merged(arena, NULL, expected)), expected);
    assert_str_is(mapping_json(merged(arena, mapping, expected)), expected);
    assert_true(mapping_routing_required(mapping));
}

static void updates_keep_ids_and_multi_fields(void **state)
{
    Arena *arena = *state;
    const Mapping *first = merged(arena, NULL,
                                  "{'properties':{'z':{'type':'text','fields':{'k':{'type':'"
                                  "keyword','ignore_above':5}}},'m':{'type':'ip'}}}");
    const Mapping *second = merged(arena, first,
                                   "{'properties':{'a':{'type':'long'},'z':{'type':'text','norms':"
                                   "false,'search_analyzer':'simple'}}}");
    FieldList before = mapping_match_fields(first, STR("*"), arena);
    assert_int_equal(before.len, 3);
    assert_str_is(before.items[0]->schema.name, "m");
    VEC_FOR_EACH(field, &before)
        assert_int_equal(mapping_field(second, (*field)->schema.name)->schema.id,
                         (*field)->schema.id);
    VEC_FOR_EACH(field, &before)
        assert_true(mapping_field(second, STR("a"))->schema.id > (*field)->schema.id);
    assert_true(mapping_field(second, STR("z"))->schema.omit_norms);
    assert_ptr_equal(mapping_field(second, STR("z"))->quote_analyzer,
                     analyzer_builtin(STR("simple")));
    assert_int_equal(mapping_field(second, STR("_id"))->schema.id, META_ID);
    assert_int_equal(mapping_match_fields(second, STR("_*"), arena).len, 0);
}

static void conflicts_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"{'properties':{'t':{'type':'long'}}}",
         "mapper [t] cannot be changed from type [text] to [long]"},
        {"{'properties':{'t':{'type':'text','norms':false,'analyzer':'simple'}}}",
         "Cannot update parameter [analyzer] from [default] to [simple]"},
        {"{'properties':{'t':{'type':'text'}}}", "[norms] from [false] to [true]"},
        {"{'properties':{'t.x':{'type':'text'}}}", "non object mapping [t] with an object"},
        {"{'properties':{'o':{'type':'text'}}}", "non object mapping [o] with an object"},
        {"{'properties':{'o':{'enabled':false}}}", "[enabled] parameter can't be updated"},
        {"{'_routing':{'required':true}}", "[required] from [false] to [true]"},
        {"{'properties':{'c':{'type':'text','copy_to':'o'}}}", "mapped as an object"},
    };
    const Mapping *base = merged(
        *state, NULL, "{'properties':{'t':{'type':'text','norms':false},'o':{'type':'object'}}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        assert_null(mapping_merge(base, json_of(*state, cases[i][0]), NULL, &err));
        assert_error(&err, ERR_ILLEGAL_ARGUMENT, cases[i][1]);
    }
}

static void bad_definitions_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"'f':{'type':'shape'}", "[shape]"},
        {"'f':{'index':false}", "No type specified for field [f]"},
        {"'f':'text'", "[f]"},
        {"'f':{'type':'long','analyzer':'simple'}", "unknown parameter [analyzer] on mapper [f]"},
        {"'f':{'type':'object','index':false}", "[index : false]"},
        {"'f':{'type':'object','dynamic':'runtime'}", "[runtime]"},
        {"'f':{'type':'text','analyzer':'klingon'}", "[klingon]"},
        {"'f':{'type':'text','index':null}", "must not have a [null] value"},
        {"'f':{'type':'keyword','norms':true}", "[norms]"},
        {"'f':{'type':'keyword','meta':{'a':1}}", "[meta] values"},
        {"'f':{'type':'date','format':'bad'}", "Invalid format: [bad]"},
        {"'f':{'type':'byte','null_value':300}", "[null_value]"},
        {"'f':{'type':'text','fields':{'a.b':{'type':'text'}}}", "cannot contain '.'"},
        {"'f':{'type':'text','fields':{'a':{'type':'object'}}}", "multi field"},
        {"'_id':{'type':'keyword'}", "[_id]"},
        {"'a..b':{'type':'long'}", "a..b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        Str definition = arena_format(*state, "{'properties':{%s}}", cases[i][0]);
        assert_null(mapping_merge(NULL, json_of(*state, definition.ptr), NULL, &err));
        assert_error(&err, ERR_MAPPER_PARSING, cases[i][1]);
    }
}

static void limits_bind_new_fields_only(void **state)
{
    Arena *arena = *state;
    Settings limits = {0};
    settings_put(arena, &limits, str_from(setting_total_fields_limit.name), STR("3"));
    settings_put(arena, &limits, str_from(setting_mapping_depth_limit.name), STR("2"));
    const Json *wide =
        json_of(arena, "{'properties':{'a.b':{'type':'ip'},'c':{'type':'ip'},'d':{'type':'ip'}}}");
    Error err;
    assert_null(mapping_merge(NULL, wide, &limits, &err));
    assert_error(&err, ERR_ILLEGAL_ARGUMENT, "Limit of total fields [3] has been exceeded");
    assert_null(mapping_merge(NULL, json_of(arena, "{'properties':{'a.b.c':{'type':'ip'}}}"),
                              &limits, &err));
    assert_error(&err, ERR_ILLEGAL_ARGUMENT,
                 "depth [2] has been exceeded due to object field [a.b]");

    Mapping *restored = mapping_restore(NULL, wide, &limits, &err);
    assert_ok(restored, err);
    Mapping *unchanged = mapping_merge(restored, wide, &limits, &err);
    assert_ok(unchanged, err);
    mapping_release(restored);
    mapping_release(unchanged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_sorted_and_without_defaults),
        cmocka_unit_test(updates_keep_ids_and_multi_fields),
        cmocka_unit_test(conflicts_are_refused),
        cmocka_unit_test(bad_definitions_are_named),
        cmocka_unit_test(limits_bind_new_fields_only),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
