#include "connector/extract/extract.h"
#include "support/test.h"

static Task task;

/* The members, or the reason for a failure. */
static Str extracted(const char *name, Str content)
{
    JsonWriter out = {0};
    Error err;
    bool ok = extract_members(str_from(name), content, false, &task, task.arena, &out, &err);
    Str members = buf_move_to_arena(&out.buf, task.arena);
    assert_true(ok || members.len == 0);
    return ok ? members : arena_copy_str(task.arena, str_from(err.reason));
}

static void assert_extracts(const char *name, const char *content, const char *expected)
{
    assert_str_is(extracted(name, str_from(content)), expected);
}

static Str repeated(const char *start, const char *piece, size_t count)
{
    Buf text = {0};
    buf_append_str(&text, str_from(start));
    while (count--)
        buf_append_str(&text, str_from(piece));
    return buf_move_to_arena(&text, task.arena);
}

static void names_tell_the_kind(UNUSED void **state)
{
    static const char *const wanted[] = {"a.txt", "/x/REPORT.PDF", "a.b.Md", ".html"};
    static const char *const unwanted[] = {"txt", "a.", "a.png", "a.txt/b", "a.c h", "a.txt.gz"};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_true(extract_wants(str_from(wanted[i])));
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        assert_false(extract_wants(str_from(unwanted[i])));
    assert_extracts("a.png", "\x89PNG", "");
}

static void text_is_utf8_with_any_line_ends(UNUSED void **state)
{
    assert_extracts("a.txt", "", "\"body\":\"\"");
    assert_extracts("a.txt", "\xEF\xBB\xBFé\r\nb\rc\r", "\"body\":\"é\\nb\\nc\\n\"");
    assert_extracts(
        "a.txt", "caf\xE9!",
        "the file is not UTF-8 text: it has the byte 0xE9 at offset 3; save it as UTF-8");
    assert_str_is(extracted("a.log", STR("before the crash\0\0after")),
                  "\"body\":\"before the crash  after\"");
    assert_non_null(strstr(extracted("a.html", STR("a\0b\0")).ptr, "0x00 at offset 1"));
}

static void markdown_has_a_title(UNUSED void **state)
{
    static const char *const titled[] = {
        "# Whales\ntext",
        "\r\n\r\n# Whales \r\n",
        "Whales\n======\n",
        "---\ntitle: \"Whales\"\n---\n# Other",
        "---\ndate: 1\n---\n\n# Whales",
    };
    for (size_t i = 0; i < COUNT_OF(titled); i++)
        assert_true(str_starts_with(extracted("a.md", str_from(titled[i])),
                                    STR("\"title\":\"Whales\",\"body\":")));
    assert_extracts("a.md", "text\n# Later", "\"body\":\"text\\n# Later\"");
}

static void html_gives_what_is_shown(UNUSED void **state)
{
    assert_extracts("a.html",
                    "<meta charset=latin1><title> Café\n menu </title><style>p{}</style>"
                    "<script>if (a<b) x('</p>')</script><!-- note --><h1>Fi<b>sh</b> &amp; "
                    "<i>chips</i> <i>too</i></h1><table><tr><td>1<td>2</table>a<br>b&#x20AC;"
                    "<svg><title>icon</title></svg><template><p>no</p></template>",
                    "\"title\":\"Café menu\",\"body\":\"Fish & chips too\\n1\\n2\\na\\nb€\"");
    assert_extracts("a.html", "<p>one</p></body></html><p>two", "\"body\":\"one\\ntwo\"");
    assert_extracts("a.html", "", "\"body\":\"\"");
    assert_extracts("a.xhtml", "<?xml version='1.0'?><!DOCTYPE html SYSTEM 'absent.dtd'><p>&own;",
                    "\"body\":\"&own;\"");
}

/* The parser gets its input in pieces, whose ends must fall anywhere without harm. */
static void long_pages_lose_nothing(UNUSED void **state)
{
    const char *piece = "<p class='ü'>€ <b>é</b>&lt;x<script>no()</script><!-- no --></p>\r\n";
    Str expected = repeated("\"body\":\"", "€ é<x\\n", 9000);
    Str found = extracted("a.html", repeated("", piece, 9000));
    assert_int_equal(found.len, expected.len - 1);
    assert_memory_equal(found.ptr, expected.ptr, found.len - 1);
    assert_int_equal(extracted("a.html", repeated("<p>", "€", 50000)).len, 9 + 3 * 50000);
    assert_str_is(extracted("a.html", repeated("", "<div>", 100000)),
                  "the page nests elements more than 2000 deep");
    Buf tag = {0};
    for (int i = 0; i < 100000; i++)
        buf_format(&tag, "%s a%d", i ? "" : "<p", i);
    assert_str_is(extracted("a.html", buf_move_to_arena(&tag, task.arena)),
                  "the page has a tag with over 2000 attributes");
}

static void a_cancelled_task_stops_each_parser(UNUSED void **state)
{
    task.cancelled = true;
    assert_non_null(strstr(extracted("a.html", STR("<p>a")).ptr, "cancel"));
    assert_non_null(strstr(extracted("a.pdf", STR("%PDF-1.4")).ptr, "cancel"));
    task.cancelled = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_tell_the_kind),
        cmocka_unit_test(text_is_utf8_with_any_line_ends),
        cmocka_unit_test(markdown_has_a_title),
        cmocka_unit_test(html_gives_what_is_shown),
        cmocka_unit_test(long_pages_lose_nothing),
        cmocka_unit_test(a_cancelled_task_stops_each_parser),
    };
    task_begin(&task, NULL, 1 << 30);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    task_end(&task);
    return failed;
}
