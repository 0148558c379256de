/* Porter's algorithm with the later changes of its author (-bli, -logi, short words), which
 * Snowball's version lacks. */
#include "analysis/languages/word.h"

typedef struct Shape {
    int measure; /* How often a consonant follows a vowel. */
    bool has_vowel;
    unsigned tail; /* A bit for each of the last letters, set for a consonant. */
} Shape;

static Shape shape_of(const Word *word, int len)
{
    Shape shape = {0};
    for (int i = 0; i < len; i++) {
        bool consonant = word->at[i] == 'y' ? !(shape.tail & 1) : !is_among(word->at[i], u"aeiou");
        shape.measure += consonant && i > 0 && !(shape.tail & 1);
        shape.has_vowel |= !consonant;
        shape.tail = shape.tail << 1 | consonant;
    }
    return shape;
}

static bool is_short(const Word *word, int len)
{
    Shape shape = shape_of(word, len);
    return shape.measure == 1 && (shape.tail & 7) == 5 && !is_among(word->at[len - 1], u"wxy");
}

static void strip_inflection(Word *word)
{
    if (!word_replace(word, u"sses ss", 0, u"ss") && !word_replace(word, u"ies", 0, u"i"))
        word_replace(word, u"s", 0, u"");
    int len = word_suffix(word, u"eed", 0);
    if (len) {
        word->len -= shape_of(word, word->len - len).measure > 0;
    } else if ((len = word_suffix(word, u"ed ing", 0)) &&
               shape_of(word, word->len - len).has_vowel) {
        word->len -= len;
        if (word_back(word, 1) == word_back(word, 2) && (shape_of(word, word->len).tail & 1))
            word->len -= !is_among(word_back(word, 1), u"lsz");
        else if (word_suffix(word, u"at bl iz", 0) || is_short(word, word->len))
            word->at[word->len++] = 'e';
    }
    if (word_back(word, 1) == 'y' && shape_of(word, word->len - 1).has_vowel)
        word->at[word->len - 1] = 'i';
}

static void apply_first(Word *word, const UChar *const rules[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int len = word_suffix(word, rules[i][0], 0);
        if (len && shape_of(word, word->len - len).measure > 0)
            word_replace(word, rules[i][0], 0, rules[i][1]);
        if (len)
            return;
    }
}

void stem_porter(Word *word)
{
    static const UChar *const doubles[][2] = {{u"ization izer", u"ize"},
                                              {u"ational ation ator", u"ate"},
                                              {u"tional", u"tion"},
                                              {u"enci", u"ence"},
                                              {u"anci", u"ance"},
                                              {u"bli biliti", u"ble"},
                                              {u"alli alism aliti", u"al"},
                                              {u"entli", u"ent"},
                                              {u"eli", u"e"},
                                              {u"ousli ousness", u"ous"},
                                              {u"iveness iviti", u"ive"},
                                              {u"fulness", u"ful"},
                                              {u"logi", u"log"}};
    static const UChar *const singles[][2] = {
        {u"icate iciti ical", u"ic"}, {u"ative ful ness", u""}, {u"alize", u"al"}};
    if (word->len <= 2)
        return;
    strip_inflection(word);
    apply_first(word, doubles, COUNT_OF(doubles));
    apply_first(word, singles, COUNT_OF(singles));
    int len =
        word_suffix(word, u"sion tion", 0)
            ? 3
            : word_suffix(
                  word,
                  u"al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize", 0);
    if (len && shape_of(word, word->len - len).measure > 1)
        word->len -= len;
    int measure = shape_of(word, word->len).measure;
    if (word_back(word, 1) == 'e' && measure > 0 && !is_short(word, word->len - 1))
        word->len--;
    word->len -= measure > 1 && word_suffix(word, u"ll", 0);
}
