#include "fetch/highlight/segmenter.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

enum {
    LOWER = 1 << 0,
    NOT_LOWER = 1 << 1, /* Of letters. */
    DIGIT = 1 << 2,
    BLANK = 1 << 3,
    RETURN = 1 << 4,
    LINE_END = 1 << 5,
    PARAGRAPH_END = 1 << 6,
    OPENER = 1 << 7,
    CLOSER = 1 << 8,
    PERIOD = 1 << 9,
    TERMINATOR = 1 << 10,
    DANDA = 1 << 11,
    COMMA = 1 << 12,
    MARK = 1 << 13,
    FORMAT = 1 << 14,
    CONTROL = 1 << 15,
    IN_WORD = 1 << 16, /* A letter of a script that has spaces. */
    MID_WORD = 1 << 17,
    MID_NUMBER = 1 << 18,
    BEFORE_NUMBER = 1 << 19,
    AFTER_NUMBER = 1 << 20,
    KANJI = 1 << 21,
    KATAKANA = 1 << 22,
    HIRAGANA = 1 << 23,
    ANY = 1 << 24, /* Set for every character, and so not at the end of the text. */

    LETTER = LOWER | NOT_LOWER,
    SPACE = BLANK | RETURN | LINE_END,
    NO_SYMBOL = LETTER | DIGIT | SPACE | PARAGRAPH_END | CLOSER | PERIOD | TERMINATOR | COMMA,
};

static uint32_t classes_of_category(UChar32 c)
{
    uint32_t category = U_GET_GC_MASK(c);
    if (category & U_GC_L_MASK)
        return IN_WORD | (category & U_GC_LL_MASK ? LOWER : NOT_LOWER);
    static const struct {
        uint32_t categories, classes;
    } rows[] = {
        {U_GC_N_MASK, DIGIT},
        {U_GC_ZS_MASK, BLANK},
        {U_GC_MC_MASK, IN_WORD},
        {U_GC_MN_MASK | U_GC_ME_MASK, MARK},
        {U_GC_CF_MASK, FORMAT},
        {U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK, CONTROL},
        {U_GC_PS_MASK | U_GC_PI_MASK, OPENER},
        {U_GC_PE_MASK | U_GC_PF_MASK, CLOSER},
        {U_GC_PD_MASK | U_GC_PC_MASK, MID_WORD},
        {U_GC_SC_MASK, BEFORE_NUMBER},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (category & rows[i].categories)
            return rows[i].classes;
    return 0;
}

/* The characters whose general category does not tell their part, in order. */
static const struct {
    UChar32 first, last;
    uint32_t classes;
} special[] = {
    {'\t', '\t', BLANK},
    {'\n', '\n', LINE_END | CONTROL},
    {'\f', '\f', LINE_END | CONTROL},
    {'\r', '\r', RETURN | CONTROL},
    {'!', '!', TERMINATOR},
    {'"', '"', OPENER | CLOSER | MID_WORD | MID_NUMBER},
    {'#', '#', BEFORE_NUMBER},
    {'%', '&', AFTER_NUMBER},
    {'\'', '\'', OPENER | CLOSER | MID_WORD | MID_NUMBER},
    {',', ',', COMMA | MID_NUMBER},
    {'.', '.', PERIOD | MID_WORD | MID_NUMBER | BEFORE_NUMBER},
    {'?', '?', TERMINATOR},
    {0xA2, 0xA2, AFTER_NUMBER},
    {0x66A, 0x66A, AFTER_NUMBER},
    {0x66B, 0x66B, MID_NUMBER},
    {0x964, 0x965, DANDA},
    {0x2027, 0x2027, MID_WORD},
    {0x2028, 0x2028, LINE_END | CONTROL},
    {0x2029, 0x2029, PARAGRAPH_END | CONTROL},
    {0x2030, 0x2031, AFTER_NUMBER},
    {0x3002, 0x3002, TERMINATOR},
    {0x3005, 0x3005, NOT_LOWER | KANJI},
    {0x3041, 0x3094, NOT_LOWER | HIRAGANA},
    {0x3099, 0x309A, MARK | HIRAGANA | KATAKANA},
    {0x309B, 0x309C, HIRAGANA | KATAKANA},
    {0x309D, 0x309E, NOT_LOWER | HIRAGANA},
    {0x30A1, 0x30FA, NOT_LOWER | KATAKANA},
    {0x30FB, 0x30FB, HIRAGANA | KATAKANA},
    {0x30FC, 0x30FC, NOT_LOWER | HIRAGANA | KATAKANA},
    {0x30FD, 0x30FE, NOT_LOWER | KATAKANA},
    {0x4E00, 0x9FA5, NOT_LOWER | KANJI},
    {0xF900, 0xFA2D, NOT_LOWER | KANJI},
    {0xFF01, 0xFF01, TERMINATOR},
    {0xFF0E, 0xFF0E, PERIOD},
    {0xFF1F, 0xFF1F, TERMINATOR},
};

static uint32_t classes_of(UChar32 c)
{
    for (size_t low = 0, high = COUNT_OF(special); low < high;) {
        size_t middle = (low + high) / 2;
        if (c < special[middle].first)
            high = middle;
        else if (c > special[middle].last)
            low = middle + 1;
        else
            return ANY | special[middle].classes;
    }
    return ANY | classes_of_category(c);
}

/* Up to the end of the alphabets that take two bytes a character. */
static uint32_t common_classes[0x800];

__attribute__((constructor)) static void fill_common_classes(void)
{
    for (UChar32 c = 0; c < (UChar32)COUNT_OF(common_classes); c++)
        common_classes[c] = classes_of(c);
}

static inline uint32_t next_classes(Str text, size_t *at)
{
    UChar32 c = unicode_next(text, at);
    return c < (UChar32)COUNT_OF(common_classes) ? common_classes[c] : classes_of(c);
}

/* Stands on a character. Those of the classes `skipped` are passed over unseen. */
typedef struct Cursor {
    Str text;
    uint32_t skipped;
    size_t at, next;
    uint32_t classes; /* 0 at the end. */
} Cursor;

static inline void step(Cursor *cursor)
{
    do {
        cursor->at = cursor->next;
        cursor->classes =
            cursor->at < cursor->text.len ? next_classes(cursor->text, &cursor->next) : 0;
    } while (cursor->classes & cursor->skipped);
}

static inline Cursor cursor_at(Str text, size_t at, uint32_t skipped)
{
    Cursor cursor = {.text = text, .skipped = skipped, .next = at};
    step(&cursor);
    return cursor;
}

static inline bool take(Cursor *cursor, uint32_t classes)
{
    if (!(cursor->classes & classes))
        return false;
    step(cursor);
    return true;
}

static inline bool take_all(Cursor *cursor, uint32_t classes)
{
    bool any = false;
    while (take(cursor, classes))
        any = true;
    return any;
}

/* Runs of `body`, with single `joiner` characters between them. */
static bool take_joined(Cursor *cursor, uint32_t body, uint32_t joiner)
{
    bool any = false;
    for (Cursor ahead = *cursor; take(&ahead, body); any = true) {
        take_all(&ahead, body | MARK);
        *cursor = ahead;
        take(&ahead, joiner);
    }
    return any;
}

static bool take_word(Cursor *cursor)
{
    if (!take_joined(cursor, IN_WORD, MID_WORD))
        return false;
    take(cursor, DANDA);
    return true;
}

static void take_numbers_and_words(Cursor *cursor)
{
    while (take_joined(cursor, DIGIT, MID_NUMBER))
        if (take(cursor, AFTER_NUMBER) || !take_word(cursor))
            break;
}

size_t word_end(Str text, size_t from)
{
    Cursor cursor = cursor_at(text, from, FORMAT);
    uint32_t first = cursor.classes;
    if (first & (SPACE | PARAGRAPH_END)) {
        while (take(&cursor, BLANK))
            take_all(&cursor, MARK);
        take(&cursor, RETURN);
        take(&cursor, LINE_END | PARAGRAPH_END);
    } else if (take_word(&cursor) || (first & DIGIT)) {
        take_numbers_and_words(&cursor);
    } else if (take(&cursor, ANY) && !(first & (CONTROL | MARK)) && !take_all(&cursor, MARK)) {
        if (first & BEFORE_NUMBER)
            take_numbers_and_words(&cursor);
        for (uint32_t script = first & (KANJI | KATAKANA | HIRAGANA); cursor.classes & script;
             step(&cursor))
            script &= cursor.classes;
    }
    return cursor.at;
}

bool word_surely_starts(Str text, size_t at)
{
    return text.ptr[at - 1] == ' ' &&
           !(next_classes(text, &at) & (SPACE | PARAGRAPH_END | MARK | FORMAT));
}

static bool is_symbol_or_opener(uint32_t classes)
{
    return (classes & OPENER) || (classes && !(classes & NO_SYMBOL));
}

/* Moves past what belongs to a period: more of them, closers and spaces. Says whether a sentence
 * begins there. */
static bool passes_sentence_end(Cursor *moved)
{
    uint32_t last = 0;
    for (; moved->classes & (PERIOD | CLOSER); step(moved))
        last = moved->classes;
    bool one_space = take(moved, SPACE), more_spaces = take_all(moved, SPACE);
    Cursor cursor = *moved;
    if (cursor.classes & LETTER)
        return one_space ? more_spaces || (cursor.classes & NOT_LOWER) : last & OPENER;
    while (is_symbol_or_opener(cursor.classes))
        step(&cursor);
    return cursor.classes & LETTER;
}

/* Skips what cannot end a sentence, going by the first bytes of those characters that can. */
static size_t next_candidate(Str text, size_t at)
{
    typedef unsigned char Bytes __attribute__((vector_size(16)));
    for (; at + sizeof(Bytes) <= text.len; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, text.ptr + at, sizeof bytes);
        Bytes found = (Bytes)((bytes == '.') | (bytes == '!') | (bytes == '?') |
                              ((bytes & 0xfc) == 0xe0) | (bytes == 0xef));
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        if (halves[0] | halves[1])
            return at + (size_t)(halves[0] ? __builtin_ctzll(halves[0])
                                           : 64 + __builtin_ctzll(halves[1])) /
                            8;
    }
    while (at < text.len && (text.ptr[at] & 0xc0) == 0x80)
        at++;
    return at;
}

size_t sentence_end(Str text, size_t from)
{
    for (size_t at = from; at < text.len;) {
        Cursor cursor = cursor_at(text, next_candidate(text, at), MARK | FORMAT);
        if (take(&cursor, PARAGRAPH_END))
            return cursor.at;
        if (take(&cursor, DANDA)) {
            take_all(&cursor, SPACE);
            return cursor.at;
        }
        if (take(&cursor, TERMINATOR)) {
            take_all(&cursor, TERMINATOR | PERIOD | CLOSER);
            take_all(&cursor, SPACE);
            take(&cursor, PARAGRAPH_END);
            return cursor.at;
        }
        if (!take(&cursor, PERIOD)) {
            at = cursor.next;
            continue;
        }
        if (passes_sentence_end(&cursor))
            return cursor.at;
        at = cursor.at;
    }
    return text.len;
}
