/* What word segmentation needs to know of a character. ICU is asked the first time a character is
 * seen, so nothing is built at start-up. Safe from any thread. */
#pragma once
#include "base/compiler.h"
#include <stdatomic.h>

/* Word_Break values of UAX #29. */
typedef enum WordClass {
    WORD_OTHER,
    WORD_LETTER,
    WORD_HEBREW,
    WORD_NUMBER,
    WORD_KATAKANA,
    WORD_CONNECTOR, /* ExtendNumLet, such as `_`. */
    WORD_MID_LETTER,
    WORD_MID_NUMBER,
    WORD_MID_BOTH,
    WORD_SINGLE_QUOTE,
    WORD_DOUBLE_QUOTE,
    WORD_EXTEND, /* Also Format and ZWJ: it belongs to the character before it. */
    WORD_REGIONAL,
    WORD_CLASS_COUNT,
} WordClass;

/* A character's traits are its WordClass and these flags. */
enum {
    TRAIT_CLASS_MASK = 0xF,
    TRAIT_IDEOGRAPH = 1 << 4, /* Han or Hiragana: a token by itself. */
    TRAIT_UNSPACED = 1 << 5,  /* Thai, Lao, Khmer, ...: a whole run is one token. */
    TRAIT_EMOJI = 1 << 6,
    TRAIT_SKIN_TONE = 1 << 7,
    TRAIT_KNOWN = 1 << 8,
    TRAIT_UPPER = 1 << 9, /* Lower-casing changes it. */
};

extern _Atomic uint16_t word_traits_cache[];
unsigned word_traits_learn(int32_t c);

static inline unsigned word_traits(int32_t c)
{
    unsigned traits = atomic_load_explicit(&word_traits_cache[c], memory_order_relaxed);
    return LIKELY(traits) ? traits : word_traits_learn(c);
}
