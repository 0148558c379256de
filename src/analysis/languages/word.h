/* A word in UTF-16, as the small stemmers edit it. They never make it longer than it was. */
#pragma once
#include "base/compiler.h"
#include <unicode/utypes.h>

typedef struct Word {
    UChar *at;
    int len;
} Word;

/* The character that far from the end; 1 is the last. NUL before the start. */
static inline UChar word_back(const Word *word, int distance)
{
    return distance <= word->len ? word->at[word->len - distance] : 0;
}

static inline bool is_among(UChar c, const UChar *letters)
{
    while (*letters && *letters != c)
        letters++;
    return *letters;
}

/* `suffixes` are separated by spaces. The length of the first that ends the word and leaves at
 * least `min_stem` characters, or 0. */
int word_suffix(const Word *word, const UChar *suffixes, int min_stem);
/* Replaces such a suffix. */
bool word_replace(Word *word, const UChar *suffixes, int min_stem, const UChar *replacement);

typedef void WordStemmer(Word *word);

WordStemmer stem_porter, stem_minimal_english, stem_light_french, stem_minimal_french,
    stem_light_german, stem_light_italian, stem_light_spanish, stem_light_portuguese, stem_arabic;
