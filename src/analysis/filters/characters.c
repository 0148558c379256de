/* Filters that change a term character by character. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

enum { DROP = -1 };

/* `map` sees the next character, and may set it to DROP to take that too. */
static inline Str map_characters(Analysis *run, Str term, UChar32 (*map)(UChar32 c, UChar32 *next))
{
    char *out = NULL;
    size_t len = 0;
    for (size_t at = 0; at < term.len;) {
        size_t start = at;
        UChar32 c = unicode_next(term, &at);
        size_t after = at;
        UChar32 next = at < term.len ? unicode_next(term, &after) : 0, mapped = map(c, &next);
        if (!out && (mapped != c || next == DROP)) {
            out = memcpy(arena_alloc_raw(run->arena, 3 * term.len), term.ptr, len = start);
            analysis_spend(run, term.len);
        }
        if (out && mapped != DROP)
            len += unicode_put(out + len, mapped);
        at = next == DROP ? after : at;
    }
    return out ? (Str){out, len} : term;
}

#define CHARACTER_FILTER(name)                                                           \
    static Str name##_rewrite(const TokenFilter *filter UNUSED, Analysis *run, Str term) \
    {                                                                                    \
        return map_characters(run, term, name);                                          \
    }                                                                                    \
    const TokenFilter name##_filter = {.rewrite = name##_rewrite, .traits = FILTER_NORMALIZES}

/* `pairs` holds each character and its replacement; a space drops it. */
static UChar32 look_up(UChar32 c, const UChar *pairs)
{
    for (; c >= 0x80 && *pairs; pairs += 2)
        if (pairs[0] == c)
            return pairs[1] == ' ' ? DROP : pairs[1];
    return c;
}

static UChar32 uppercase(UChar32 c, UChar32 *next UNUSED)
{
    return u_toupper(c);
}

static UChar32 decimal_digit(UChar32 c, UChar32 *next UNUSED)
{
    return c >= 0x80 && u_isdigit(c) ? '0' + u_charDigitValue(c) : c;
}

static UChar32 greek_lowercase(UChar32 c, UChar32 *next UNUSED)
{
    return look_up(u_tolower(c), u"ςσάαέεήηίιϊιΐιύυϋυΰυόοώω\u03A2ς");
}

static UChar32 turkish_lowercase(UChar32 c, UChar32 *next)
{
    if (c != 'I' || *next != 0x307)
        return c == 'I' ? u'ı' : u_tolower(c);
    *next = DROP;
    return 'i';
}

static UChar32 full_width_kana(UChar32 c)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar wide[2];
    if (c < 0xFF65 || c > 0xFF9F)
        return c;
    unorm2_getRawDecomposition(unorm2_getNFKCInstance(&status), c, wide, COUNT_OF(wide), &status);
    return U_SUCCESS(status) ? wide[0] : c;
}

static UChar32 cjk_width(UChar32 c, UChar32 *next)
{
    if (c >= 0xFF01 && c <= 0xFF5E)
        return c - 0xFEE0;
    c = full_width_kana(c);
    if ((*next != 0xFF9E && *next != 0xFF9F) || c < 0x30A6 || c > 0x30FD)
        return c;
    UErrorCode status = U_ZERO_ERROR;
    UChar32 voiced = unorm2_composePair(unorm2_getNFCInstance(&status), c, full_width_kana(*next));
    if (voiced < 0)
        return c;
    *next = DROP;
    return voiced;
}

static UChar32 arabic_normalization(UChar32 c, UChar32 *next UNUSED)
{
    if (c == 0x640 || (c >= 0x64B && c <= 0x652))
        return DROP;
    return look_up(c, u"\u0622\u0627\u0623\u0627\u0625\u0627\u0649\u064A\u0629\u0647");
}

static UChar32 persian_normalization(UChar32 c, UChar32 *next UNUSED)
{
    return look_up(c, u"\u06CC\u064A\u06D2\u064A\u06A9\u0643\u06C0\u0647\u06C1\u0647\u0654 ");
}

static UChar32 romanian_normalization(UChar32 c, UChar32 *next UNUSED)
{
    return look_up(c, u"ŞȘşșŢȚţț");
}

static bool is_scandinavian_digraph(UChar32 c, UChar32 next)
{
    return ((c | 0x20) == 'a' || (c | 0x20) == 'o') &&
           ((next | 0x20) == (c | 0x20) || (next | 0x20) == 'e' || (next | 0x20) == 'o');
}

static UChar32 scandinavian_folding(UChar32 c, UChar32 *next)
{
    if (is_scandinavian_digraph(c, *next))
        *next = DROP;
    return look_up(c, u"åaäaæaÅAÄAÆAøoöoØOÖO");
}

static UChar32 scandinavian_normalization(UChar32 c, UChar32 *next)
{
    if (!is_scandinavian_digraph(c, *next))
        return look_up(c, u"äæÄÆöøÖØ");
    UChar32 letter = (c | 0x20) == 'o' ? u'Ø' : (*next | 0x20) == 'e' ? u'Æ' : u'Å';
    *next = DROP;
    return letter | (c & 0x20);
}

CHARACTER_FILTER(uppercase);
CHARACTER_FILTER(decimal_digit);
CHARACTER_FILTER(greek_lowercase);
CHARACTER_FILTER(turkish_lowercase);
CHARACTER_FILTER(cjk_width);
CHARACTER_FILTER(arabic_normalization);
CHARACTER_FILTER(persian_normalization);
CHARACTER_FILTER(romanian_normalization);
CHARACTER_FILTER(scandinavian_folding);
CHARACTER_FILTER(scandinavian_normalization);

/* A prefixed n or t before a capital vowel gains a hyphen. */
static Str irish_rewrite(const TokenFilter *filter UNUSED, Analysis *run, Str term)
{
    size_t at = 1;
    if (term.len > 1 && (term.ptr[0] == 'n' || term.ptr[0] == 't')) {
        UChar32 vowel = look_up(unicode_next(term, &at), u"ÁAÉEÍIÓOÚU");
        if (vowel >= 'A' && vowel <= 'U' && strchr("AEIOU", vowel))
            term = arena_format(run->arena, "%c-%.*s", term.ptr[0], STR_ARG(str_skip(term, 1)));
    }
    return lowercase_filter.rewrite(&lowercase_filter, run, term);
}

const TokenFilter *lowercase_build(Recipe *recipe)
{
    static const TokenFilter irish = {.rewrite = irish_rewrite, .traits = FILTER_NORMALIZES};
    static const TokenFilter *const by_language[] = {&greek_lowercase_filter, &irish,
                                                     &turkish_lowercase_filter};
    unsigned language = recipe_choice(recipe, "language", "greek,irish,turkish");
    return recipe_has(recipe, "language") ? by_language[language] : &lowercase_filter;
}

/* Umlauts lose their dots, and an e that spells one goes. */
static Str german_rewrite(const TokenFilter *filter UNUSED, Analysis *run, Str term)
{
    enum { CONSONANT, VOWEL, MAY_TAKE_E } state = CONSONANT;
    char *out = arena_alloc_raw(run->arena, 3 * term.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < term.len;) {
        UChar32 c = unicode_next(term, &at), plain = look_up(c, u"äaöoüußs");
        if (c == u'ß')
            out[len++] = 's';
        if (c != 'e' || state != MAY_TAKE_E)
            len += unicode_put(out + len, plain);
        if (c == 'a' || c == 'o' || (c == 'u' && state == CONSONANT))
            state = MAY_TAKE_E;
        else
            state = plain > 0 && plain < 0x80 && strchr("aeiouqy", plain) ? VOWEL : CONSONANT;
    }
    return (Str){out, len};
}

const TokenFilter german_normalization_filter = {.rewrite = german_rewrite,
                                                 .traits = FILTER_NORMALIZES};

static Str serbian_rewrite(const TokenFilter *filter UNUSED, Analysis *run, Str term)
{
    char *out = arena_alloc_raw(run->arena, 3 * term.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < term.len;) {
        UChar32 c = unicode_next(term, &at), second = look_up(c, u"ђjđjљjњjџz");
        len += unicode_put(out + len, look_up(c, u"аaбbвvгgдdђdđdеeжzзzžzиiјjкkлlљlмmнnњnоoпpрrсsтt"
                                                 u"ћcцcчcčcćcуuфfхhџdшsšs"));
        if (second != c)
            out[len++] = (char)second;
    }
    return (Str){out, len};
}

const TokenFilter serbian_normalization_filter = {.rewrite = serbian_rewrite,
                                                  .traits = FILTER_NORMALIZES};
