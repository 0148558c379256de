#include "suggest/spelling/distance.h"
#include "analysis/unicode.h"

typedef struct Word {
    UChar32 *chars; /* After a 0. */
    size_t len;
} Word;

static Word word_of(Arena *arena, Str text)
{
    Word word = {arena_array(arena, UChar32, text.len + 1) + 1, 0};
    for (size_t at = 0; at < text.len;)
        word.chars[word.len++] = unicode_next(text, &at);
    return word;
}

static float char_cost(const UChar32 *a, const UChar32 *b)
{
    return *a != *b;
}

/* The padding before both words is no match of theirs. */
static float pair_cost(const UChar32 *a, const UChar32 *b)
{
    return (char_cost(a - 1, b - 1) + char_cost(a, b)) / (a[-1] || b[-1] ? 2.0F : 1.0F);
}

static float aligned_similarity(Arena *scratch, Word a, Word b,
                                float (*cost)(const UChar32 *, const UChar32 *))
{
    float *row = arena_array(scratch, float, a.len + 1);
    for (size_t i = 0; i <= a.len; i++)
        row[i] = (float)i;
    for (size_t j = 0; j < b.len; j++) {
        float diagonal = row[0]++;
        for (size_t i = 0; i < a.len; i++) {
            float replaced = diagonal + cost(a.chars + i, b.chars + j);
            diagonal = row[i + 1];
            row[i + 1] = MIN(replaced, MIN(row[i], diagonal) + 1);
        }
    }
    return 1 - row[a.len] / (float)MAX(MAX(a.len, b.len), (size_t)1);
}

float similarity_levenshtein(Arena *scratch, Str a, Str b)
{
    return aligned_similarity(scratch, word_of(scratch, a), word_of(scratch, b), char_cost);
}

float similarity_bigrams(Arena *scratch, Str a, Str b)
{
    return aligned_similarity(scratch, word_of(scratch, a), word_of(scratch, b), pair_cost);
}

float similarity_jaro_winkler(Arena *scratch, Str a, Str b)
{
    Word first = word_of(scratch, a), second = word_of(scratch, b);
    Word longer = first.len > second.len ? first : second,
         shorter = first.len > second.len ? second : first;
    size_t reach = MAX(longer.len / 2, (size_t)1) - 1, matches = 0, misplaced = 0, prefix = 0;
    bool *taken = arena_array(scratch, bool, longer.len + 1);
    UChar32 *matched = arena_array(scratch, UChar32, shorter.len + 1);
    for (size_t i = 0; i < shorter.len; i++) {
        for (size_t j = i - MIN(i, reach); j < MIN(i + reach + 1, longer.len); j++) {
            if (!taken[j] && longer.chars[j] == shorter.chars[i]) {
                taken[j] = true;
                matched[matches++] = shorter.chars[i];
                break;
            }
        }
    }
    if (matches == 0)
        return 0;
    for (size_t j = 0, next = 0; j < longer.len; j++)
        misplaced += taken[j] && longer.chars[j] != matched[next++];
    while (prefix < shorter.len && shorter.chars[prefix] == longer.chars[prefix])
        prefix++;
    size_t in_order = matches - misplaced / 2;
    float count = (float)matches;
    float jaro =
        (count / (float)first.len + count / (float)second.len + (float)in_order / count) / 3;
    return jaro < 0.7F ? jaro
                       : jaro + MIN(0.1F, 1 / (float)longer.len) * (float)prefix * (1 - jaro);
}
