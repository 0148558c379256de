/* Boundaries, UTF-16 offsets and phrases, against examples and simple models. */
#include "analysis/unicode.h"
#include "fetch/highlight/breaks.h"
#include "fetch/highlight/finder.h"
#include "fetch/highlight/segmenter.h"
#include "support/test.h"

/* `marked` has a bar after each piece. */
static void assert_pieces(size_t (*end_of)(Str, size_t), const char *marked)
{
    Buf text = {0}, cut = {0};
    for (const char *c = marked; *c; c++)
        if (*c != '|')
            buf_append_char(&text, *c);
    for (size_t at = 0, end; at < text.len; at = end) {
        end = end_of(buf_str(&text), at);
        buf_format(&cut, "%.*s|", STR_ARG(str_slice(buf_str(&text), at, end)));
    }
    buf_append_char(&cut, 0);
    assert_string_equal(cut.data, marked);
    buf_free(&text);
    buf_free(&cut);
}

static void test_words_and_sentences(UNUSED void **state)
{
    assert_pieces(word_end,
                  "A|  |well-known|,| |isn't|.| |$1,200.50| |or| |7%|\r\n|日本|アイ|の|😀|");
    assert_pieces(sentence_end,
                  "One. |Two, e.g. this\nline (v1.2).  |three? |\"Four!\" |五。|Six.|");
    assert_pieces(sentence_end, "It cost 5. 6 more, etc. and so on. |(Really.) |Yes|");
}

/* Sentences are skipped over many bytes at a time, and must end wherever they start. */
static void test_each_kind_of_sentence_end_is_seen_at_any_offset(UNUSED void **state)
{
    static const char *const ends[] = {". ", "!", "?", "।", "॥", "\u2029", "。", "！", "． ", "？"};
    static const char *const letters[] = {"a", "é", "日", "𝐀"};
    for (size_t round = 0; round < COUNT_OF(ends) * COUNT_OF(letters); round++) {
        for (int length = 1; length < 20; length++) {
            Buf text = {0};
            for (int i = 0; i < length; i++)
                buf_append_str(&text, str_from(letters[round / COUNT_OF(ends)]));
            buf_append_str(&text, str_from(ends[round % COUNT_OF(ends)]));
            size_t end = text.len;
            buf_append_str(&text, length % 2 ? STR("A") : STR("A sentence that is longer"));
            assert_int_equal(sentence_end(buf_str(&text), 0), end);
            buf_free(&text);
        }
    }
}

static Str random_text(Arena *arena, Rng *rng, const char *const *pieces, uint32_t piece_count)
{
    Buf text = {0};
    for (uint32_t left = 1 + rng_below(rng, 200); left > 0; left--)
        buf_append_str(&text, str_from(pieces[rng_below(rng, piece_count)]));
    return buf_move_to_arena(&text, arena);
}

static void check_breaks(Str value, BoundaryKind kind, Arena *arena)
{
    HighlightText text = highlight_text_of((Str[]){STR("é first"), value}, 2, arena);
    Span span = text.values.items[1];
    assert_int_equal(span.end - span.start, unicode_length(value));
    uint32_t first = span.start;
    for (size_t at = 0, end; at < value.len; at = end) {
        end = (kind == BOUNDARY_WORD ? word_end : sentence_end)(value, at);
        uint32_t last = first + (uint32_t)unicode_length(str_slice(value, at, end));
        Breaks breaks = breaks_of(&text, span, kind, arena);
        for (uint32_t unit = first; unit < last; unit++) {
            assert_int_equal(break_before(&breaks, unit + 1), first);
            assert_int_equal(break_after(&breaks, unit), last);
        }
        first = last;
    }
}

static void test_breaks_are_those_of_a_scan_from_the_start(UNUSED void **state)
{
    static const char *const pieces[] = {"a",      "B",  "é", "😀",      "日",     "-",
                                         ".",      "1",  "!", "\u0301", "\u200D", "\u00A0",
                                         "\u2029", "\n", " ", ". "};
    Rng rng = {1};
    for (int round = 0; round < 60; round++) {
        Arena *arena = arena_create(NULL);
        Str value = random_text(arena, &rng, pieces, COUNT_OF(pieces) - (round % 3 ? 0 : 2));
        check_breaks(value, round % 2 ? BOUNDARY_WORD : BOUNDARY_SENTENCE, arena);
        arena_free(arena);
    }
}

static void test_an_exact_phrase_is_found_wherever_it_stands(UNUSED void **state)
{
    static const char *const pieces[] = {"a ", "b "};
    const Analyzer *analyzer = analyzer_builtin(STR("whitespace"));
    Field field = {.schema.id = FIRST_MAPPED_FIELD, .format.kind = VALUE_STRING};
    Rng rng = {2};
    for (int round = 0; round < 200; round++) {
        Task task;
        Error err;
        task_begin(&task, NULL, INT64_MAX);
        Str value = random_text(task.arena, &rng, pieces, 2);
        Str phrase = random_text(task.arena, &rng, pieces, 2);
        phrase.len = MIN(phrase.len, 4 + 2 * (size_t)(round % 3)) - 1;
        Target target = {.kind = TARGET_PHRASE, .field = &field};
        HighlightText text = highlight_text_of(&value, 1, task.arena);
        TokenList tokens = {0};
        MatchList matches = {0};
        Search search = {&text, &tokens, PHRASE_WHOLE, 0, &task, task.arena};
        assert_true(analyzer_run(analyzer, task.arena, phrase, &target.phrase, &err));
        assert_true(analyzer_run(analyzer, task.arena, value, &tokens, &err));
        const Finder *finder = finder_create(&(TargetList){&target, 1, 1}, NULL, task.arena);
        assert_true(finder_run(finder, &search, &matches, &err));
        size_t found = 0;
        for (size_t at = 0; at < value.len; at++) {
            if (!str_starts_with(str_skip(value, at), phrase))
                continue;
            assert_true(found < matches.len);
            assert_int_equal(matches.items[found].span.start, at);
            assert_int_equal(matches.items[found++].span.end, at + phrase.len);
        }
        assert_int_equal(matches.len, found);
        task_end(&task);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_words_and_sentences),
        cmocka_unit_test(test_each_kind_of_sentence_end_is_seen_at_any_offset),
        cmocka_unit_test(test_breaks_are_those_of_a_scan_from_the_start),
        cmocka_unit_test(test_an_exact_phrase_is_found_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
