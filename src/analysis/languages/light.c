/* Light stemmers, which strip little more than inflection: Harman's for English, Larkey's for
 * Arabic, and Savoy's for the rest. */
#include "analysis/languages/word.h"
#include <string.h>
#include <unicode/uchar.h>

int word_suffix(const Word *word, const UChar *suffixes, int min_stem)
{
    for (int len; *suffixes; suffixes += len + (suffixes[len] == ' ')) {
        for (len = 0; suffixes[len] > ' ';)
            len++;
        if (word->len - len >= min_stem && suffixes[len - 1] == word->at[word->len - 1] &&
            !memcmp(word->at + word->len - len, suffixes, (size_t)len * sizeof(UChar)))
            return len;
    }
    return 0;
}

bool word_replace(Word *word, const UChar *suffixes, int min_stem, const UChar *replacement)
{
    int len = word_suffix(word, suffixes, min_stem);
    for (word->len -= len; len && *replacement; replacement++)
        word->at[word->len++] = *replacement;
    return len;
}

static bool strip(Word *word, const UChar *suffixes, int min_stem)
{
    return word_replace(word, suffixes, min_stem, u"");
}

#define ACCENTED_VOWELS u"àaáaâaäaòoóoôoöoèeéeêeëeùuúuûuüuìiíiîiïi"

static void translate(Word *word, const UChar *pairs)
{
    for (int i = 0; i < word->len; i++)
        for (const UChar *pair = pairs; word->at[i] >= 0x80 && *pair; pair += 2)
            word->at[i] = word->at[i] == pair[0] ? pair[1] : word->at[i];
}

void stem_minimal_english(Word *word)
{
    if (word->len < 3 || word_suffix(word, u"us ss", 0))
        return;
    if (word_suffix(word, u"aies eies", 0) || !word_replace(word, u"ies", 1, u"y"))
        word->len -= word_back(word, 1) == 's' && !word_suffix(word, u"ies aes oes ees", 0);
}

void stem_light_german(Word *word)
{
    translate(word, u"àaáaâaäaòoóoôoöoùuúuûuüuìiíiîiïi");
    if (!strip(word, u"ern em en er es e", 3) && is_among(word_back(word, 2), u"bdfghklmnt"))
        strip(word, u"s", 3);
    if (!strip(word, u"est er en", 3) && is_among(word_back(word, 3), u"bdfghklmnt"))
        strip(word, u"st", 3);
}

void stem_light_italian(Word *word)
{
    if (word->len < 6)
        return;
    translate(word, ACCENTED_VOWELS);
    strip(word, u"ie he e hi ii i ia a io o", 0);
}

void stem_light_spanish(Word *word)
{
    if (word->len < 5)
        return;
    translate(word, ACCENTED_VOWELS);
    if (!word_replace(word, u"eses", 0, u"es") && !word_replace(word, u"ces", 0, u"z"))
        strip(word, u"os as es o a e", 0);
}

static void portuguese_singular(Word *word)
{
    if (word_suffix(word, u"res ses les zes", 2))
        word->len -= 2;
    else if (!word_replace(word, u"ns", 2, u"m") && !word_replace(word, u"eis éis", 2, u"el") &&
             !word_replace(word, u"ais", 2, u"al") && !word_replace(word, u"óis", 2, u"ol") &&
             !word_replace(word, u"is", 3, u"il") && !word_replace(word, u"ões ães", 1, u"ão") &&
             !strip(word, u"mente", 2))
        strip(word, u"s", 3);
}

void stem_light_portuguese(Word *word)
{
    if (word->len < 4)
        return;
    portuguese_singular(word);
    if (word->len > 6 && !word_replace(word, u"ona", 0, u"ão") &&
        !word_replace(word, u"ora", 0, u"or"))
        word_replace(word, u"esa", 0, u"ês");
    strip(word, u"e a o", 4);
    translate(word, ACCENTED_VOWELS u"ãaõoçc");
}

void stem_minimal_french(Word *word)
{
    static const UChar *const endings[] = {u"s", u"r", u"e", u"é"};
    if (word->len < 6 || word_replace(word, u"aux", 0, u"al") || strip(word, u"x", 0))
        return;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        strip(word, endings[i], 0);
    word->len -= word_back(word, 1) == word_back(word, 2) && u_isalpha(word_back(word, 1));
}

static void french_derivation(Word *word)
{
    static const struct {
        const UChar *suffix, *replacement;
        int min_len;
        bool goes_on;
    } rules[] = {{u"issement", u"ir", 10, false},
                 {u"issant", u"ir", 9, false},
                 {u"ivement", u"if", 9, false},
                 {u"ement", u"e", 7, false},
                 {u"ficatrice", u"fier", 12, false},
                 {u"ficateur", u"fier", 11, false},
                 {u"catrice", u"quer", 10, false},
                 {u"cateur", u"quer", 9, false},
                 {u"atrice", u"er", 9, false},
                 {u"ateur", u"er", 8, false},
                 {u"trice", u"teur", 7, true},
                 {u"ième", u"", 6, false},
                 {u"teuse", u"ter", 8, false},
                 {u"teur", u"ter", 7, false},
                 {u"euse", u"eu", 6, false},
                 {u"ère", u"er", 9, false},
                 {u"ive", u"if", 8, false},
                 {u"folle", u"fou", 5, false},
                 {u"molle", u"mou", 5, false},
                 {u"nnelle", u"n", 10, false},
                 {u"nnel", u"n", 10, false},
                 {u"ète", u"et", 5, true},
                 {u"ique", u"", 9, true},
                 {u"esse", u"e", 9, false},
                 {u"inage", u"in", 8, false},
                 {u"ualisation", u"uel", 13, false},
                 {u"isation", u"", 10, false},
                 {u"isateur", u"", 10, false},
                 {u"ation", u"", 9, false},
                 {u"ition", u"", 9, false}};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (word->len >= rules[i].min_len &&
            word_replace(word, rules[i].suffix, 0, rules[i].replacement) && !rules[i].goes_on)
            return;
}

void stem_light_french(Word *word)
{
    if (word_suffix(word, u"eaux", 2) || !word_replace(word, u"aux", 3, u"al"))
        strip(word, u"x", 3);
    strip(word, u"x", 3);
    strip(word, u"s", 3);
    french_derivation(word);
    if (word->len > 4) {
        translate(word, u"àaáaâaôoèeéeêeùuûuîiçc");
        int len = 1;
        for (int i = 1; i < word->len; i++)
            if (word->at[i] != word->at[len - 1] || !u_isalpha(word->at[i]))
                word->at[len++] = word->at[i];
        word->len = len;
    }
    strip(word, u"ie", 3);
    if (word->len > 4) {
        strip(word, u"r", 0);
        strip(word, u"e", 0);
        strip(word, u"e", 0);
        word->len -= word_back(word, 1) == word_back(word, 2) && u_isalpha(word_back(word, 1));
    }
}

void stem_arabic(Word *word)
{
    static const UChar *const prefixes[] = {u"ال", u"وال", u"بال", u"كال", u"فال", u"لل", u"و"};
    static const UChar *const suffixes[] = {u"ها", u"ان", u"ات", u"ون", u"ين",
                                            u"يه", u"ية", u"ه",  u"ة",  u"ي"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        int len = prefixes[i][1] ? prefixes[i][2] ? 3 : 2 : 1;
        if (word->len >= MAX(len + 2, 4) &&
            !memcmp(word->at, prefixes[i], (size_t)len * sizeof(UChar))) {
            *word = (Word){word->at + len, word->len - len};
            break;
        }
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        strip(word, suffixes[i], 2);
}
