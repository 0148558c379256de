#include "analysis/tokenizers/word_class.h"
#include <unicode/uchar.h>
#include <unicode/uscript.h>

_Atomic uint16_t word_traits_cache[UCHAR_MAX_VALUE + 1];

static WordClass class_of(UChar32 c)
{
    switch (u_getIntPropertyValue(c, UCHAR_WORD_BREAK)) {
    case U_WB_ALETTER:
        return WORD_LETTER;
    case U_WB_HEBREW_LETTER:
        return WORD_HEBREW;
    case U_WB_NUMERIC:
        return WORD_NUMBER;
    case U_WB_KATAKANA:
        return WORD_KATAKANA;
    case U_WB_EXTENDNUMLET:
        return WORD_CONNECTOR;
    case U_WB_MIDLETTER:
        return WORD_MID_LETTER;
    case U_WB_MIDNUM:
        return WORD_MID_NUMBER;
    case U_WB_MIDNUMLET:
        return WORD_MID_BOTH;
    case U_WB_SINGLE_QUOTE:
        return WORD_SINGLE_QUOTE;
    case U_WB_DOUBLE_QUOTE:
        return WORD_DOUBLE_QUOTE;
    case U_WB_EXTEND:
    case U_WB_FORMAT:
    case U_WB_ZWJ:
        return WORD_EXTEND;
    case U_WB_REGIONAL_INDICATOR:
        return WORD_REGIONAL;
    default:
        return WORD_OTHER;
    }
}

/* Elasticsearch segments by Unicode 12.1. Holding to it also keeps an ICU upgrade from changing
 * how new characters in indexed text are cut. */
static bool is_too_new(UChar32 c)
{
    UVersionInfo age;
    u_charAge(c, age);
    return age[0] > 12;
}

/* Characters whose properties have changed since that version, with their traits in it. */
static const struct {
    UChar32 first, last;
    unsigned traits;
} reclassified[] = {
    {0x02E5, 0x02EB, WORD_OTHER},    {0x055A, 0x055A, WORD_OTHER}, {0x055F, 0x055F, WORD_OTHER},
    {0x058A, 0x058A, WORD_OTHER},    {0xA708, 0xA716, WORD_OTHER}, {0x16FE2, 0x16FE2, WORD_OTHER},
    {0x1FB00, 0x1FBFF, TRAIT_EMOJI},
};

static unsigned traits_of(UChar32 c)
{
    for (size_t i = 0; i < COUNT_OF(reclassified); i++)
        if (c >= reclassified[i].first && c <= reclassified[i].last)
            return reclassified[i].traits;
    unsigned traits = u_hasBinaryProperty(c, UCHAR_EXTENDED_PICTOGRAPHIC) ? TRAIT_EMOJI : 0;
    if (is_too_new(c))
        return traits;
    int script = u_getIntPropertyValue(c, UCHAR_SCRIPT);
    if (script == USCRIPT_HAN || script == USCRIPT_HIRAGANA)
        traits |= TRAIT_IDEOGRAPH;
    if (u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT)
        traits |= TRAIT_UNSPACED;
    if (u_hasBinaryProperty(c, UCHAR_EMOJI_MODIFIER))
        traits |= TRAIT_SKIN_TONE;
    return traits | class_of(c);
}

unsigned word_traits_learn(int32_t c)
{
    unsigned traits = traits_of(c) | TRAIT_KNOWN | (u_tolower(c) != c ? TRAIT_UPPER : 0);
    atomic_store_explicit(&word_traits_cache[c], (uint16_t)traits, memory_order_relaxed);
    return traits;
}
