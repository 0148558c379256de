#include "mapping/document.h"
#include "mapping/fixture.h"

/* `field=value` for each value, with the position of a text token after `@`. */
static Str describe(Arena *arena, const Mapping *mapping, const Document *document)
{
    Buf out = {0};
    for (size_t i = 0; i < document->field_count; i++) {
        const Field *field = mapping_field(mapping, document->fields[i].field->name);
        VEC_FOR_EACH(value, &document->fields[i]) {
            buf_format(&out, "%s%.*s=", out.len ? " " : "", STR_ARG(field->schema.name));
            if (value_kind_has_terms(field->format.kind))
                value_format_term(&field->format, (Str){value->term, value->term_len}, &out);
            else
                value_format_key(&field->format, value->key, &out);
            if (field->analyzer && value->term)
                buf_format(&out, "@%u", value->position);
        }
    }
    Str text = arena_copy_str(arena, buf_str(&out));
    buf_free(&out);
    return text;
}

/* Parses as a node does, with at most one update of `*mapping`. */
static Str indexed(Arena *arena, const Mapping **mapping, const char *source)
{
    Document document = {.id = STR("1"), .source = quoted(arena, source)};
    Str update;
    Error err;
    ParseOutcome outcome = document_parse(*mapping, arena, &document, &update, &err);
    if (outcome == PARSE_NEEDS_MAPPING) {
        *mapping = merged(arena, *mapping, arena_copy_str(arena, update).ptr);
        outcome = document_parse(*mapping, arena, &document, &update, &err);
    }
    assert_ok(outcome != PARSE_FAILED, err);
    assert_int_equal(outcome, PARSE_DONE);
    return describe(arena, *mapping, &document);
}

static Error refused(Arena *arena, const Mapping *mapping, const char *source)
{
    Document document = {.id = STR("1"), .source = quoted(arena, source)};
    Str update;
    Error err;
    if (document_parse(mapping, arena, &document, &update, &err) != PARSE_FAILED)
        fail_msg("%s was accepted", source);
    return err;
}

static const char all_types[] =
    "{'properties':{'l':{'type':'long'},'b':{'type':'byte','null_value':7},'exact':{'type':'"
    "integer','coerce':false},'f':{'type':'float'},"
    "'d':{'type':'double'},'on':{'type':'boolean'},'at':{'type':'date'},'ns':{'type':'date_nanos'},"
    "'ip':{'type':'ip'},"
    "'k':{'type':'keyword','ignore_above':3},'any':{'type':'keyword'},'t':{'type':'text'},'o.t':{'"
    "type':'text','position_increment_gap':10},"
    "'from':{'type':'keyword','copy_to':['t','via']},'via':{'type':'keyword','copy_to':'k'},'off':{"
    "'enabled':false},"
    "'loose':{'type':'object','dynamic':false},'tight':{'dynamic':'strict','properties':{'in':{'"
    "type':'object'}}}}}";

static void values_are_converted(void **state)
{
    static const char *const cases[][2] = {
        {"{'l':[-9223372036854775808,'9223372036854775807',-2.9,'1.5e3',9007199254740993.0,'']}",
         "l=-9223372036854775808 l=9223372036854775807 l=-2 l=1500 l=9007199254740993"},
        {"{'b':[null,'',[127]],'l':null,'exact':5.0}", "b=7 b=7 b=127 exact=5"},
        {"{'f':[0.1,'2',1.00000005960464477539062500001],'d':[0.1,' -1e2 ']}",
         "f=0.10000000149011612 f=2.0 f=1.0000001192092896 d=0.1 d=-100.0"},
        {"{'on':[true,'false','']}", "on=true on=false on=false"},
        {"{'at':[2015,86400000,'1970-01-01T01:00+01:00']}",
         "at=2015-01-01T00:00:00.000Z at=1970-01-02T00:00:00.000Z at=1970-01-01T00:00:00.000Z"},
        {"{'ns':'2020-01-01T00:00:00.123456789Z'}", "ns=2020-01-01T00:00:00.123456789Z"},
        {"{'ip':['::ffff:1.2.3.4','2001:DB8:0:0:1:0:0:1','::1.2.3.4']}",
         "ip=1.2.3.4 ip=2001:db8::1:0:0:1 ip=::102:304"},
        {"{'k':['ééé','four',1.0,'']}", "k=ééé _ignored=k k=1.0 k="},
        {"{'t':['A b','...',true]}", "t=a@0 t=b@1 t= t=true@202"},
        {"{'o':[{'t':'a b'},{'t':'c'},null],'o.t':'d','o.':{'t.':'e'}}",
         "o.t=a@0 o.t=b@1 o.t=c@12 o.t=d@23 o.t=e@34"},
        {"{'t':'x','from':'Y'}", "t=x@0 from=Y t=y@101 via=Y"},
        {"{'off':1,'off.x':2,'loose':{'new':{'a':1}},'unseen':[null,[]]}", ""},
    };
    const Mapping *original = merged(*state, NULL, all_types), *mapping = original;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_str_is(indexed(*state, &mapping, cases[i][0]), cases[i][1]);
    assert_ptr_equal(mapping, original);
}

static void bad_documents_say_where_and_why(void **state)
{
    static const char *const cases[][2] = {
        {"{\n'l':'x'}", "[2:5] failed to parse field [l] of type [long] in document with id '1'. "
                        "Preview of field's value: 'x'"},
        {"{'l':9223372036854775808}", "out of range for a long"},
        {"{'l':1e300}", "out of range for a long"},
        {"{'b':-129}", "out of range for a byte"},
        {"{'l':true}", "not numeric"},
        {"{'exact':1.5}", "has a decimal part"},
        {"{'exact':'1'}", "Integer value passed as String"},
        {"{'f':1e39}", "only finite values"},
        {"{'d':'NaN'}", "only finite values"},
        {"{'on':1}", "only [true] or [false]"},
        {"{'at':'now'}", "failed to parse date field [now]"},
        {"{'ns':'1969-12-31'}", "before the epoch"},
        {"{'ip':'1.2.3'}", "is not an IP string literal"},
        {"{'t':{'a':1}}", "field [t] of type [text]"},
        {"{'t.a':1}", "field [t] of type [text]"},
        {"{'o':1}", "[1:6] object mapping for [o] tried to parse field [o] as object"},
        {"{'_id':'2'}", "Field [_id] is a metadata field"},
        {"{'':1}", "empty string"},
        {"{'new':{'a. .b':1}}", "only whitespace"},
        {"{'new':1,'l':'x'}", "field [l]"},
        {"{'new':[1,'x']}", "field [new] of type [long]"},
        {"{'new':1,'new.a':2}", "non object mapping [new]"},
        {"[1]", "must start with an object"},
        {"{'l':", "failed to parse"},
    };
    Arena *arena = *state;
    const Mapping *mapping = merged(arena, NULL, all_types);
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        err = refused(arena, mapping, cases[i][0]);
        assert_error(&err, ERR_DOCUMENT_PARSING, cases[i][1]);
    }
    err = refused(arena, mapping, "{'tight.in':{'x':null}}");
    assert_error(&err, ERR_STRICT_MAPPING, "introduction of [x] within [tight.in] is not allowed");
    err = refused(arena, mapping, arena_format(arena, "{'any':'%0*d'}", TERM_MAX_BYTES + 1, 0).ptr);
    assert_error(&err, ERR_DOCUMENT_PARSING, "immense term");
}

static void new_fields_get_types(void **state)
{
    Arena *arena = *state;
    const Mapping *mapping = merged(arena, NULL, NULL);
    assert_str_is(indexed(arena, &mapping,
                          "{'a':[null,{'n':1},{'n':2.5,'b':true}],'d':'2020-01-02','e':{},'p.q':'"
                          "2020/01/02','s':'2020'}"),
                  "a.n=1.0 a.n=2.5 a.b=true d=2020-01-02T00:00:00.000Z p.q=2020/01/02 00:00:00 "
                  "s=2020@0 s.keyword=2020");
    assert_str_is(
        mapping_json(mapping),
        quoted(arena,
               "{'properties':{'a':{'properties':{'b':{'type':'boolean'},'n':{'type':'float'}}},'d'"
               ":{'type':'date'},'e':{'type':'object'},"
               "'p':{'properties':{'q':{'type':'date','format':'yyyy/MM/dd "
               "HH:mm:ss||yyyy/MM/dd||epoch_millis'}}},"
               "'s':{'type':'text','fields':{'keyword':{'type':'keyword','ignore_above':256}}}}}")
            .ptr);

    mapping = merged(arena, NULL,
                     "{'numeric_detection':true,'dynamic_date_formats':['dd.MM.yyyy'],'properties':"
                     "{'c':{'type':'long','copy_to':'made'}}}");
    assert_str_is(indexed(arena, &mapping, "{'i':'07','r':'1.50','d':'02.01.2020','c':3}"),
                  "i=7 r=1.5 d=02.01.2020 c=3 made=3");
    assert_string_equal(field_type_name(mapping_field(mapping, STR("d"))), "date");
}

static void a_thousand_new_fields_are_one_update(void **state)
{
    Buf source = {0}, expected = {0};
    /* Names of every length, some alike at both ends, exercise the look-up table. */
    for (int i = 0; i < 1000; i++) {
        Str name =
            arena_format(*state, "%.*s%d%.*s", i % 12, "aaaaaaaaaaaa", i, i % 11, "zzzzzzzzzzz");
        buf_format(&source, "%s'%s':%d", i ? "," : "", name.ptr, i);
        buf_format(&expected, "%s%s=%d", i ? " " : "", name.ptr, i);
    }
    const Mapping *mapping = merged(*state, NULL, NULL);
    Str values =
        indexed(*state, &mapping, arena_format(*state, "{%.*s}", STR_ARG(buf_str(&source))).ptr);
    assert_true(str_equals(values, buf_str(&expected)));
    Error err = refused(*state, mapping, "{'one_more':1}");
    assert_error(&err, ERR_DOCUMENT_PARSING, "Limit of total fields [1000] has been exceeded");
    buf_free(&source);
    buf_free(&expected);
}

static void a_document_beyond_its_budget_is_refused(void **state)
{
    Budget budget;
    budget_init(&budget, "request", 1 << 20, NULL);
    Arena *arena = arena_create(&budget);
    Str source = arena_format(*state, "{'t':'%0*d'}", 400000, 0);
    assert_int_equal(refused(arena, merged(*state, NULL, all_types), source.ptr).kind, ERR_BREAKER);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_converted),
        cmocka_unit_test(bad_documents_say_where_and_why),
        cmocka_unit_test(new_fields_get_types),
        cmocka_unit_test(a_thousand_new_fields_are_one_update),
        cmocka_unit_test(a_document_beyond_its_budget_is_refused),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
