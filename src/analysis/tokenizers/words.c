/* Each match_* gives the length of the longest token of its kind at the start of a text, or 0. */
#include "analysis/tokenizers/words.h"
#include "analysis/tokenizers/word_class.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>
#include <unicode/uscript.h>

enum {
    ZERO_WIDTH_JOINER = 0x200D,
    KEYCAP = 0x20E3,
    TEXT_STYLE = 0xFE0E,
    EMOJI_STYLE = 0xFE0F,
    TAG_FIRST = 0xE0020,
    TAG_END = 0xE007F,
};

typedef enum WordState {
    STOP,
    BEFORE_WORD,
    NEEDS_LETTER,
    NEEDS_NUMBER,
    NEEDS_HEBREW,
    /* A word may end in the states from here on. */
    IN_LETTERS,
    IN_HEBREW,
    AFTER_HEBREW_QUOTE,
    IN_NUMBER,
    IN_KATAKANA,
    AFTER_CONNECTOR,
    STATE_COUNT,
} WordState;

#define ALPHANUMERIC \
    [WORD_LETTER] = IN_LETTERS, [WORD_HEBREW] = IN_HEBREW, [WORD_NUMBER] = IN_NUMBER

/* clang-format off */
static const uint8_t transitions[STATE_COUNT][WORD_CLASS_COUNT] = {
    [BEFORE_WORD] = {ALPHANUMERIC, [WORD_KATAKANA] = IN_KATAKANA, [WORD_CONNECTOR] = BEFORE_WORD},
    [NEEDS_LETTER] = {[WORD_LETTER] = IN_LETTERS, [WORD_HEBREW] = IN_LETTERS},
    [NEEDS_NUMBER] = {[WORD_NUMBER] = IN_NUMBER},
    [NEEDS_HEBREW] = {[WORD_HEBREW] = AFTER_HEBREW_QUOTE},
    [IN_LETTERS] = {ALPHANUMERIC, [WORD_CONNECTOR] = AFTER_CONNECTOR,
                    [WORD_MID_LETTER] = NEEDS_LETTER, [WORD_MID_BOTH] = NEEDS_LETTER,
                    [WORD_SINGLE_QUOTE] = NEEDS_LETTER},
    [IN_HEBREW] = {ALPHANUMERIC, [WORD_CONNECTOR] = AFTER_CONNECTOR,
                   [WORD_MID_LETTER] = NEEDS_LETTER, [WORD_MID_BOTH] = NEEDS_LETTER,
                   [WORD_SINGLE_QUOTE] = AFTER_HEBREW_QUOTE, [WORD_DOUBLE_QUOTE] = NEEDS_HEBREW},
    [AFTER_HEBREW_QUOTE] = {ALPHANUMERIC, [WORD_CONNECTOR] = AFTER_CONNECTOR},
    [IN_NUMBER] = {ALPHANUMERIC, [WORD_CONNECTOR] = AFTER_CONNECTOR,
                   [WORD_MID_NUMBER] = NEEDS_NUMBER, [WORD_MID_BOTH] = NEEDS_NUMBER,
                   [WORD_SINGLE_QUOTE] = NEEDS_NUMBER},
    [IN_KATAKANA] = {[WORD_KATAKANA] = IN_KATAKANA, [WORD_CONNECTOR] = AFTER_CONNECTOR},
    [AFTER_CONNECTOR] = {ALPHANUMERIC, [WORD_KATAKANA] = IN_KATAKANA,
                         [WORD_CONNECTOR] = AFTER_CONNECTOR},
};
/* clang-format on */

static inline WordClass class_in(unsigned traits)
{
    return traits & TRAIT_CLASS_MASK;
}

/* Reads NUL, which is part of no token, at the end. */
static inline UChar32 next_or_nul(Str text, size_t *at)
{
    return *at < text.len ? unicode_next(text, at) : 0;
}

static size_t match_word(Str text)
{
    WordState state = BEFORE_WORD;
    size_t longest = 0;
    for (size_t at = 0; at < text.len;) {
        WordClass class = class_in(word_traits(unicode_next(text, &at)));
        if (class != WORD_EXTEND && (state = transitions[state][class]) == STOP)
            break;
        if (state >= IN_LETTERS)
            longest = at;
    }
    return longest;
}

/* Skips extending characters, and those with one of `flags`. */
static size_t skip_extenders(Str text, size_t at, unsigned flags)
{
    for (size_t next = at;; at = next) {
        unsigned traits = word_traits(next_or_nul(text, &next));
        if (class_in(traits) != WORD_EXTEND && !(traits & flags))
            return at;
    }
}

/* A style selector is no mere extender: it has a place of its own in an emoji. */
static bool extends_emoji(UChar32 c)
{
    return class_in(word_traits(c)) == WORD_EXTEND && c != TEXT_STYLE && c != EMOJI_STYLE;
}

static size_t match_keycap(Str text)
{
    size_t longest = 0;
    bool has_keycap = false, has_style = false;
    for (size_t at = 1;;) {
        UChar32 c = next_or_nul(text, &at);
        if (c == EMOJI_STYLE && !has_style) {
            size_t next = at;
            if (next_or_nul(text, &next) != KEYCAP)
                return longest;
            has_style = true;
        } else if (!extends_emoji(c)) {
            return longest;
        } else if ((has_keycap |= c == KEYCAP)) {
            longest = at;
        }
    }
}

static size_t match_flag(Str text, size_t second)
{
    size_t at = skip_extenders(text, second, 0);
    if (class_in(word_traits(next_or_nul(text, &at))) != WORD_REGIONAL)
        return 0;
    return skip_extenders(text, at, 0);
}

/* Where the tag sequence at `at` ends, or `at` if there is none. */
static size_t skip_tags(Str text, size_t at)
{
    size_t next = at, count = 0;
    UChar32 c;
    while ((c = next_or_nul(text, &next)) >= TAG_FIRST && c < TAG_END)
        count++;
    return count && c == TAG_END ? next : at;
}

/* Pictographs and skin tones with their extenders, held together by joiners. */
static size_t match_emoji(Str text)
{
    enum { JOINING, IN_PICTOGRAPH, IN_SKIN_TONE, STYLED } state = JOINING;
    size_t longest = 0, parts = 0, joiners = 0;
    for (size_t at = 0;;) {
        UChar32 c = next_or_nul(text, &at);
        unsigned traits = word_traits(c);
        bool extensible = state == IN_PICTOGRAPH || state == IN_SKIN_TONE;
        if ((traits & TRAIT_EMOJI) && (joiners || parts == 0)) {
            state = IN_PICTOGRAPH;
            parts++;
        } else if ((traits & TRAIT_SKIN_TONE) && state == JOINING && joiners == (parts > 0)) {
            state = IN_SKIN_TONE;
            parts++;
        } else if (c == EMOJI_STYLE && state == IN_PICTOGRAPH) {
            state = STYLED;
            if (parts == 1 && skip_tags(text, at) > at)
                return skip_tags(text, at);
        } else if (c == ZERO_WIDTH_JOINER && !extensible) {
            state = JOINING;
        } else if (!extensible || !extends_emoji(c)) {
            return longest;
        }
        joiners = c == ZERO_WIDTH_JOINER ? joiners + 1 : 0;
        if (state != JOINING)
            longest = at;
    }
}

static size_t match_token(Str text, UChar32 first, size_t second)
{
    size_t longest = 0, other = 0;
    unsigned traits = word_traits(first);
    if (transitions[BEFORE_WORD][class_in(traits)] != STOP)
        longest = match_word(text);
    if (traits & TRAIT_IDEOGRAPH)
        other = skip_extenders(text, second, 0);
    else if (traits & TRAIT_UNSPACED)
        other = skip_extenders(text, second, TRAIT_UNSPACED);
    else if ((traits & (TRAIT_EMOJI | TRAIT_SKIN_TONE)) || first == ZERO_WIDTH_JOINER)
        other = match_emoji(text);
    else if (class_in(traits) == WORD_REGIONAL)
        other = match_flag(text, second);
    else if (first == '#' || first == '*') /* A keycap on a digit is matched as a number. */
        other = match_keycap(text);
    return MAX(longest, other);
}

/* After a failed match at a run of connectors, or of joiners: for how many bytes others of that
 * kind would fail too, because nothing that completes them comes within a token's reach. */
static size_t hopeless_len(Str text, bool of_joiners, size_t max_units)
{
    size_t end = 0, units = 0;
    for (size_t at = 0;; end = at) {
        UChar32 c = next_or_nul(text, &at);
        unsigned traits = word_traits(c);
        WordClass class = class_in(traits);
        units += unicode_units(c);
        if (of_joiners ? c == ZERO_WIDTH_JOINER : class == WORD_CONNECTOR || class == WORD_EXTEND)
            continue;
        bool completes = of_joiners ? traits & TRAIT_EMOJI : transitions[BEFORE_WORD][class];
        if (!completes || units <= max_units)
            return end;
        return unicode_prefix_len(text, units - max_units);
    }
}

static size_t match_within_limit(Str text, UChar32 first, size_t second, size_t max_units)
{
    size_t len = match_token(str_slice(text, 0, MIN(text.len, 4 * max_units)), first, second);
    if (LIKELY(len <= max_units))
        return len;
    return match_token(str_slice(text, 0, unicode_prefix_len(text, max_units)), first, second);
}

static inline void add_token(TokenSink *sink, size_t start, size_t end, bool may_have_upper)
{
    token_sink_add(sink, start, end);
    if (may_have_upper && sink->run->tokenizer_lowercases && !sink->run->failed) {
        Str *term = &sink->tokens->items[sink->tokens->len - 1].term;
        *term = lowercase_filter.rewrite(&lowercase_filter, sink->run, *term);
    }
}

static inline bool is_plain(unsigned traits, WordClass class, unsigned flags)
{
    return (traits & ~(unsigned)(TRAIT_KNOWN | TRAIT_UPPER)) == (class | flags);
}

/* Cuts what needs no state: letters or an ideograph before a character that joins nothing. Returns
 * the offset of the first thing that is less plain. */
static size_t scan_plain(TokenSink *sink, Str text, size_t start)
{
    size_t at = start;
    UChar32 c = unicode_next(text, &at);
    for (unsigned traits = word_traits(c); start < text.len;) {
        bool is_word = is_plain(traits, WORD_LETTER, 0);
        bool is_token = is_word || is_plain(traits, WORD_OTHER, TRAIT_IDEOGRAPH);
        if (!is_token && (!is_plain(traits, WORD_OTHER, 0) || c == '#' || c == '*'))
            break;
        unsigned seen = 0;
        size_t end;
        do {
            seen |= traits;
            end = at;
            traits = word_traits(c = next_or_nul(text, &at));
        } while (is_word && class_in(traits) == WORD_LETTER && end - start <= sink->max_units);
        if (is_token && (class_in(traits) != WORD_OTHER || end - start > sink->max_units))
            break;
        if (is_token)
            add_token(sink, start, end, seen & TRAIT_UPPER);
        start = end;
    }
    return start;
}

void words_scan(TokenSink *sink, size_t start, size_t end)
{
    size_t hopeless_until[2] = {0}; /* For connectors, and for joiners. */
    while (start < end && (start = scan_plain(sink, (Str){sink->text, end}, start)) < end) {
        Str rest = {sink->text + start, end - start};
        size_t width = 0, len = 0;
        UChar32 first = unicode_next(rest, &width);
        bool is_joiner = first == ZERO_WIDTH_JOINER;
        if (!is_joiner && class_in(word_traits(first)) != WORD_CONNECTOR)
            len = match_within_limit(rest, first, width, sink->max_units);
        else if (start >= hopeless_until[is_joiner] &&
                 !(len = match_within_limit(rest, first, width, sink->max_units)))
            hopeless_until[is_joiner] = start + hopeless_len(rest, is_joiner, sink->max_units);
        if (len)
            add_token(sink, start, start + len, true);
        start += len ? len : width;
    }
}

size_t words_match(Str text, size_t max_units)
{
    size_t width = 0;
    UChar32 first = unicode_next(text, &width);
    return match_within_limit(text, first, width, max_units);
}

static bool has_script(UChar32 c, UScriptCode script)
{
    return c >= 0x1100 && u_getIntPropertyValue(c, UCHAR_SCRIPT) == (int)script;
}

static TokenType classify_word(Str word)
{
    bool number = true, katakana = true, hangul = true;
    for (size_t at = 0; at < word.len && (number || katakana || hangul);) {
        UChar32 c = unicode_next(word, &at);
        WordClass class = class_in(word_traits(c));
        if (class == WORD_EXTEND)
            continue;
        number &= class != WORD_LETTER && class != WORD_HEBREW && class != WORD_KATAKANA;
        katakana &= class == WORD_KATAKANA;
        hangul = hangul && has_script(c, USCRIPT_HANGUL);
    }
    return number ? TOKEN_NUM : katakana ? TOKEN_KATAKANA : hangul ? TOKEN_HANGUL : TOKEN_ALPHANUM;
}

TokenType words_classify(const Token *token)
{
    if (token->type != TOKEN_WORD)
        return token->type;
    Str term = token->term;
    size_t width = 0;
    UChar32 first = unicode_next(term, &width);
    unsigned traits = word_traits(first);
    if ((traits & TRAIT_EMOJI) ? match_emoji(term) == term.len
                               : first >= '0' && first <= '9' && match_keycap(term) == term.len)
        return TOKEN_EMOJI;
    if (match_word(term) == term.len)
        return classify_word(term);
    if (traits & TRAIT_IDEOGRAPH)
        return has_script(first, USCRIPT_HAN) ? TOKEN_IDEOGRAPHIC : TOKEN_HIRAGANA;
    return traits & TRAIT_UNSPACED ? TOKEN_SOUTHEAST_ASIAN : TOKEN_EMOJI;
}
