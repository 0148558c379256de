/* Random words against the edit table, over all short strings of a small alphabet. */
#include "codec/pattern/levenshtein.h"
#include "support/test.h"
#include <stdlib.h>

enum { LETTERS = 4, MAX_LEN = 5, WORDS = 1 + 4 + 16 + 64 + 256 + 1024 };
static const char *const letters[LETTERS] = {"a", "c", "é", "日"};

typedef struct Word {
    Str text;
    unsigned len, letters[MAX_LEN];
} Word;

static Word nth_word(Arena *arena, unsigned number)
{
    Word word = {.text = STR("")};
    for (; number; number = (number - 1) / LETTERS) {
        word.letters[word.len++] = (number - 1) % LETTERS;
        word.text =
            arena_format(arena, "%.*s%s", STR_ARG(word.text), letters[(number - 1) % LETTERS]);
    }
    return word;
}

static unsigned distance(const Word *a, const Word *b, bool swaps)
{
    unsigned table[MAX_LEN + 1][MAX_LEN + 1] = {0};
    for (unsigned i = 0; i <= a->len; i++) {
        for (unsigned j = 0; j <= b->len; j++) {
            unsigned best = i + j;
            if (i && j)
                best = MIN(table[i - 1][j - 1] + (a->letters[i - 1] != b->letters[j - 1]),
                           MIN(table[i - 1][j], table[i][j - 1]) + 1);
            if (swaps && i > 1 && j > 1 && a->letters[i - 1] == b->letters[j - 2] &&
                a->letters[i - 2] == b->letters[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a->len][b->len];
}

static void it_counts_edits_and_skips_no_near_word(UNUSED void **state)
{
    Arena *arena = arena_create(NULL);
    Word *words = arena_array(arena, Word, WORDS);
    for (unsigned i = 0; i < WORDS; i++)
        words[i] = nth_word(arena, i);
    qsort(words, WORDS, sizeof *words, str_compare_indirect);
    Rng rng = {1};
    for (unsigned round = 0; round < 300; round++) {
        const Word *word = &words[rng_below(&rng, WORDS)];
        unsigned most = round % 3;
        bool swaps = round % 2;
        const Levenshtein *near =
            levenshtein_create(arena, word->text, most, round % 5 == 0, swaps);
        LevenshteinTrail *trail = levenshtein_trail_create(arena, near, (size_t)3 * MAX_LEN);
        Str resume = STR("");
        for (const Word *other = words; other < words + WORDS; other++) {
            unsigned edits = distance(word, other, swaps);
            bool is_near = edits <= most && str_starts_with(other->text, near->prefix);
            LevenshteinRun run = levenshtein_run(near, other->text);
            assert_int_equal(run.edits, is_near ? edits : LEVENSHTEIN_TOO_FAR);
            bool dead;
            assert_int_equal(levenshtein_follow(trail, other->text, &dead), run.edits);
            assert_int_equal(dead, run.dead);
            assert_false(is_near && str_compare(other->text, resume) < 0);
            if (!run.dead || str_compare(other->text, resume) < 0)
                continue;
            char *target = arena_alloc(arena, other->text.len + levenshtein_skip_room(near));
            size_t len = 0;
            resume = levenshtein_skip_ahead(trail, other->text, target, &len) ? (Str){target, len}
                                                                              : STR("\xff");
            assert_true(str_compare(resume, other->text) > 0);
        }
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_counts_edits_and_skips_no_near_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
