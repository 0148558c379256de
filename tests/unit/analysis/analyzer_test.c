#include "analysis/chain.h"
#include "analysis/pieces.h"
#include "analysis/tokenizers/words.h"
#include "analysis/unicode.h"
#include "base/buf.h"
#include "support/test.h"

static TokenList analyze(Arena *arena, const char *analyzer, Str text)
{
    TokenList tokens = {0};
    Error err;
    assert_true(analyzer_run(analyzer_builtin(str_from(analyzer)), arena, text, &tokens, &err));
    return tokens;
}

static void assert_terms(const char *analyzer, const char *text, const char *expected)
{
    Arena *arena = arena_create(NULL);
    TokenList tokens = analyze(arena, analyzer, str_from(text));
    Buf joined = {0};
    for (size_t i = 0; i < tokens.len; i++) {
        assert_int_equal(tokens.items[i].position, i);
        buf_format(&joined, "%s%.*s", i ? "|" : "", STR_ARG(tokens.items[i].term));
    }
    assert_str_is(buf_str(&joined), expected);
    buf_free(&joined);
    arena_free(arena);
}

static void standard_follows_word_boundaries(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"The 2 QUICK Brown-Foxes ate the dog's bone.",
         "the|2|quick|brown|foxes|ate|the|dog's|bone"},
        {"key:value user@example.com 10.0.0.1 1,000.5 a,b 1:2 v1.x",
         "key:value|user|example.com|10.0.0.1|1,000.5|a|b|1|2|v1|x"},
        {"__init__ ___ a_1 a..b 'quoted'", "__init__|a_1|a|b|quoted"},
        {"ÉCOLE l’été İSTANBUL ΟΔΟΣ Ⱥ", "école|l’été|istanbul|οδοσ|ⱥ"},
        {"cafe\u0301 co\u00ADop", "cafe\u0301|co\u00ADop"},
        {"צה\"ל ג' a\"b", "צה\"ל|ג'|a|b"},
        {"日本語のテキストabc 한국어 말", "日|本|語|の|テキスト|abc|한국어|말"},
        {"ภาษาไทย ລາວ", "ภาษาไทย|ລາວ"},
        {"a😀😀 👍🏽 👨\u200D👩\u200D👧 ❤\uFE0F 🇩🇪🇫🇷🇮 #\uFE0F\u20E3 "
         "# "
         "©",
         "a|😀|😀|👍🏽|👨\u200D👩\u200D👧|❤\uFE0F|🇩🇪|🇫🇷|#\uFE0F\u20E3|"
         "©"},
        {"a\u02E5b", "a|b"},
        {"bad\xFF"
         "byte \xE2\x82",
         "bad|byte"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_terms("standard", cases[i][0], cases[i][1]);
}

static void other_analyzers_cut_their_own_way(void **state UNUSED)
{
    assert_terms("simple", "Dog's 2nd Été_x", "dog|s|nd|été|x");
    assert_terms("whitespace", " Dog's\t2nd\u2003a\u00A0b\n", "Dog's|2nd|a\u00A0b");
    assert_terms("keyword", " New York ", " New York ");
    assert_null(analyzer_builtin(STR("klingon")));
}

static void normalizing_only_changes_case(void **state UNUSED)
{
    Arena *arena = arena_create(NULL);
    Error err;
    Str lowered = STR("É B*"), kept = STR("É");
    assert_true(analyzer_normalize(analyzer_builtin(STR("standard")), arena, &lowered, &err));
    assert_true(analyzer_normalize(analyzer_builtin(STR("whitespace")), arena, &kept, &err));
    assert_str_is(lowered, "é b*");
    assert_str_is(kept, "É");
    arena_free(arena);
}

static void long_tokens_are_cut_by_utf16_units(void **state UNUSED)
{
    static const struct {
        const char *analyzer, *unit, *tail;
        size_t repeats, first_start, first_len, count;
    } cases[] = {
        {"standard", "a", "", 600, 0, 255, 3},  {"standard", "é", "", 256, 0, 510, 2},
        {"standard", "𝐚", "", 128, 0, 508, 2},  {"standard", "_", "a", 100000, 99746, 255, 1},
        {"standard", "_", "𝐚", 254, 1, 257, 1}, {"whitespace", "-", "", 256, 0, 255, 2},
        {"simple", "𝐚", "", 129, 0, 512, 2},
    };
    Arena *arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf text = {0};
        for (size_t n = 0; n < cases[i].repeats; n++)
            buf_append_str(&text, str_from(cases[i].unit));
        buf_append_str(&text, str_from(cases[i].tail));
        TokenList tokens = analyze(arena, cases[i].analyzer, buf_str(&text));
        assert_int_equal(tokens.len, cases[i].count);
        assert_int_equal(tokens.items[0].start, cases[i].first_start);
        assert_int_equal(tokens.items[0].term.len, cases[i].first_len);
        buf_free(&text);
    }
    arena_free(arena);
}

static void ascii_path_agrees_with_general_scanner(void **state UNUSED)
{
    static const char *const pieces[] = {"a", "Z", "word", "0",      "42",     "_", ".", "'",
                                         ":", ",", ";",    "\"",     " ",      " ", "#", "@",
                                         "[", "/", "é",    "\u0301", "\u20E3", "’", "日"};
    Rng rng = {1};
    Arena *arena = arena_create(NULL);
    Buf text = {0};
    for (int round = 0; round < 20000; round++) {
        text.len = 0;
        for (uint32_t n = 1 + rng_below(&rng, 200); n > 0; n--) {
            uint32_t choices = rng_below(&rng, 16) ? COUNT_OF(pieces) - 5 : COUNT_OF(pieces);
            buf_append_str(&text, str_from(pieces[rng_below(&rng, choices)]));
        }
        TokenList fast = {0}, general = {0};
        Analysis run = {.arena = arena};
        standard_tokenizer.run(&standard_tokenizer,
                               &(TokenSink){&run, &fast, text.data, 0, TOKEN_MAX_UNITS},
                               buf_str(&text));
        words_scan(&(TokenSink){&run, &general, text.data, 0, TOKEN_MAX_UNITS}, 0, text.len);
        assert_int_equal(fast.len, general.len);
        for (size_t i = 0; i < fast.len; i++)
            assert_memory_equal(&fast.items[i], &general.items[i], offsetof(Token, end) + 4);
        arena_reset(arena);
    }
    buf_free(&text);
    arena_free(arena);
}

static Str mixed_text(Arena *arena, Rng *rng)
{
    static const char *const pieces[] = {" ",  " ",  "\n", "the",    "Dogs",   "Ж", "ук", "İ",
                                         "Ⱥ",  "Ⓜ",  "é",  "7",      ".",      "'", "#",  "日",
                                         "の", "テ", "。", "\u0301", "\u20E3", "ג", "ภ",  "😀"};
    Buf text = {0};
    for (uint32_t n = 1 + rng_below(rng, 60); n > 0; n--)
        for (uint32_t choice = rng_below(rng, COUNT_OF(pieces)),
                      times = rng_below(rng, 200) ? 1 : 300;
             times > 0; times--)
            buf_append_str(&text, str_from(pieces[choice]));
    return buf_move_to_arena(&text, arena);
}

static void shortcuts_give_the_longest_matches_in_lower_case(void **state UNUSED)
{
    Rng rng = {2};
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < 5000; round++, arena_reset(arena)) {
        Str text = mixed_text(arena, &rng);
        TokenList tokens = analyze(arena, "standard", text);
        Analysis run = {.arena = arena};
        size_t count = 0;
        for (size_t at = 0, len; at < text.len; at += len) {
            if ((len = words_match(str_skip(text, at), TOKEN_MAX_UNITS)) == 0) {
                unicode_next(str_skip(text, at), &len);
                continue;
            }
            assert_true(count < tokens.len);
            assert_int_equal(tokens.items[count].start, at);
            Str term = lowercase_filter.rewrite(NULL, &run, str_slice(text, at, at + len));
            assert_true(str_equals(tokens.items[count++].term, term));
        }
        assert_int_equal(count, tokens.len);
    }
    arena_free(arena);
}

static void pieces_give_the_tokens_of_the_whole(void **state UNUSED)
{
    static const char *const names[] = {"standard", "whitespace", "stop",        "english",
                                        "russian",  "cjk",        "fingerprint", "keyword"};
    Rng rng = {3};
    Arena *arena = arena_create(NULL);
    unsigned were_cut = 0;
    for (size_t round = 0; round < 4000; round++, arena_reset(arena)) {
        const char *name = names[round % COUNT_OF(names)];
        Str text = mixed_text(arena, &rng);
        TokenList whole = analyze(arena, name, text);
        uint32_t count = 0, position = 0;
        for (size_t len; text.len > 0; text = str_skip(text, len)) {
            len =
                analyzer_piece_len(analyzer_builtin(str_from(name)), text, 1 + rng_below(&rng, 9));
            were_cut |= (unsigned)(len < text.len) << round % COUNT_OF(names);
            TokenList piece = analyze(arena, name, str_slice(text, 0, len));
            VEC_FOR_EACH(token, &piece) {
                assert_true(count < whole.len && str_equals(token->term, whole.items[count].term));
                assert_int_equal(position + token->position, whole.items[count++].position);
            }
            position += piece.end_position;
        }
        assert_int_equal(count, whole.len);
        assert_int_equal(position, whole.end_position);
    }
    assert_int_equal(were_cut, 0x1f);
    arena_free(arena);
}

static Str drop_dashes(const CharFilter *filter UNUSED, Analysis *run, Str text,
                       OffsetShifts *shifts)
{
    char *out = arena_alloc(run->arena, text.len);
    uint32_t len = 0;
    for (uint32_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '-')
            vec_push(run->arena, shifts, (OffsetShift){len, i + 1});
        else
            out[len++] = text.ptr[i];
    }
    return (Str){out, len};
}

static void offsets_point_into_the_unfiltered_text(void **state UNUSED)
{
    const CharFilter *filter = &(CharFilter){.run = drop_dashes};
    Analyzer analyzer = {.char_filters = {&filter, 1}, .tokenizer = &standard_tokenizer};
    Arena *arena = arena_create(NULL);
    TokenList tokens = {0};
    Error err;
    assert_true(analyzer_run(&analyzer, arena, STR("--a-b cd"), &tokens, &err));
    assert_int_equal(tokens.len, 2);
    assert_str_is(tokens.items[0].term, "ab");
    assert_int_equal(tokens.items[0].start, 2);
    assert_int_equal(tokens.items[0].end, 5);
    assert_int_equal(tokens.items[1].start, 6);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_follows_word_boundaries),
        cmocka_unit_test(other_analyzers_cut_their_own_way),
        cmocka_unit_test(normalizing_only_changes_case),
        cmocka_unit_test(long_tokens_are_cut_by_utf16_units),
        cmocka_unit_test(ascii_path_agrees_with_general_scanner),
        cmocka_unit_test(shortcuts_give_the_longest_matches_in_lower_case),
        cmocka_unit_test(pieces_give_the_tokens_of_the_whole),
        cmocka_unit_test(offsets_point_into_the_unfiltered_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
